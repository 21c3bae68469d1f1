"""A job's result as a report response."""

from flask import Response

from mining.model.games.table import Games
from mining.reports import REPORT_MEDIA_TYPES, render_result
from mining.runtime.errors import NotFound
from mining.schema.records import Json
from service.api.http import store
from worker.queue.jobs import Job

# `sandbox` disables scripts and gives the report an opaque origin. Its inline styles still apply.
CONTENT_SECURITY_POLICY = "sandbox; default-src 'none'; style-src 'unsafe-inline'"
_FILE_EXTENSIONS = {"text": "txt", "markdown": "md", "html": "html"}


def create_report_response(job: Job, result: Json, format: str) -> Response:
    """Return `result` of the succeeded `job` as a report in `format`, to be shown inline."""
    spec = job.decode_field("spec")
    text = render_result(job.kind, result, spec, _find_clock(job, spec), format)
    response = Response(text, mimetype=REPORT_MEDIA_TYPES[format])
    response.headers["Content-Security-Policy"] = CONTENT_SECURITY_POLICY
    filename = f"{job.kind}.{_FILE_EXTENSIONS[format]}"
    response.headers.set("Content-Disposition", "inline", filename=filename)
    return response


def _find_clock(job: Job, spec: Json) -> str | None:
    """Return the clock of the games that `job` read, or None if that version is not current."""
    if "dataset" not in spec:
        return None
    try:
        manifest = store.datasets.get_manifest(spec["dataset"])
    except NotFound:
        return None
    if manifest.version != job.fields["version"].decode():
        return None
    data = store.datasets.load_metadata(manifest)
    return data.clock if isinstance(data, Games) else None
