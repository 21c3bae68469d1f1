"""Reports: results as documents, and documents as Markdown, HTML or terminal text."""

from importlib import import_module
from importlib.util import find_spec

from mining.runtime.errors import InvalidSpec
from mining.schema.records import Json
lazy from mining.reports.filters import add_scope
lazy from mining.reports.generic import build_generic_document
lazy from mining.reports.rendering import render_document

REPORT_MEDIA_TYPES = {"text": "text/plain", "markdown": "text/markdown", "html": "text/html"}
# The most patterns of a mining job that a report lists.
MAX_REPORT_PATTERNS = 1000


def render_result(kind: str, result: Json, spec: Json, clock: str | None, format: str) -> str:
    """Render the serialized `result` of a job of `kind` with the resolved `spec` in `format`.

    `clock` is the dataset's. If it is None, items keep their window numbers and times are omitted.
    """
    if format not in REPORT_MEDIA_TYPES:
        raise InvalidSpec.from_field("format", f"Must be one of: {', '.join(REPORT_MEDIA_TYPES)}.")
    spec, module_name = spec | {"clock": clock}, f"{__name__}.documents.{kind}"
    if find_spec(module_name):
        document = import_module(module_name).build_document(result, spec)
    else:
        document = build_generic_document(kind, result)
    return render_document(add_scope(document, spec), format)
