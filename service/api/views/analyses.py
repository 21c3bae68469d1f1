"""An endpoint for each analysis. Each submits a job, and waits for it by default."""

from dataclasses import replace
from string import Formatter
from typing import Any

from flask import Response

from mining.analyses import ANALYSES, load_analysis
from mining.analyses.common.request import Analysis
from mining.schema.records import Json
from mining.schema.validation import load_record
from service.api.http import Blueprint, store
from service.api.query import build_query_schema
from service.api.schemas import QuestionQuery
from service.api.submitting import (
    create_job_response,
    resolve_spec,
    start_dataset_job,
    wait_for_job,
)
from service.api.views.jobs import create_result_response, describe_job_responses

blueprint = Blueprint("questions", __name__, url_prefix="/v1/datasets/<name>")


def _register_analysis_route(kind: str) -> None:
    """Add the route of analysis `kind`: a GET if it declares a `path`, otherwise a POST."""
    analysis_type = load_analysis(kind)

    def handle_post(query: QuestionQuery, spec: Analysis, name: str) -> Response:
        """Run the analysis `spec` on dataset `name`, and return its job, CSV or report."""
        manifest = store.datasets.get_manifest(name)
        resolved_spec = resolve_spec(replace(spec, dataset=name), manifest)
        job, cached = start_dataset_job(kind, manifest, resolved_spec)
        job = wait_for_job(job, query.wait)
        return (
            create_result_response(job, query.format)
            if query.format != "json" and job.has_ended
            else create_job_response(job, cached)
        )

    def handle_get(name: str, **fields: Json) -> Response:
        """Build the spec from the URL parameters `fields`, and handle it as a POST."""
        query_fields = {key: fields.pop(key) for key in vars(QuestionQuery()) if key in fields}
        return handle_post(QuestionQuery(**query_fields), load_record(analysis_type, fields), name)

    view: Any = handle_get if analysis_type.path else handle_post
    view.__name__, view.__doc__ = kind, analysis_type.__doc__
    view = describe_job_responses(blueprint, kind)(view)
    if analysis_type.path:
        path_converters = {
            name: f"<path:{name}>"
            for _, name, _, _ in Formatter().parse(analysis_type.path)
            if name
        }
        schema = build_query_schema(QuestionQuery, analysis_type, excluded_names=path_converters)
        view = blueprint.arguments(schema, location="query", as_kwargs=True)(view)
        blueprint.get(f"/{analysis_type.path.format_map(path_converters)}")(view)
    else:
        blueprint.post(f"/{kind}")(
            blueprint.parse_query(QuestionQuery)(blueprint.parse_body(analysis_type)(view))
        )


for kind in ANALYSES:
    _register_analysis_route(kind)
