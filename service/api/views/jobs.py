"""Submitting, polling and canceling jobs, and reading their patterns."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

from flask import Response, request

from mining.analyses import ANALYSES, load_analysis
from mining.io.export.patterns import MEDIA_TYPES
from mining.io.readers.nested import from_lists
from mining.model.items import Item
from mining.model.patterns import Pattern
from mining.model.plot import Plot
from mining.reports import MAX_REPORT_PATTERNS, REPORT_MEDIA_TYPES
from mining.runtime.errors import Conflict
from mining.schema.records import UNSET, Json
from mining.schema.serialization import RawJson, decode_json, deserialize
from mining.search.spec import DataSelection
from service.api.access import mark_write_access, require_write_key
from service.api.http import (
    Blueprint,
    create_download_response,
    create_json_response,
    create_page_response,
    store,
)
from service.api.reports import create_report_response
from service.api.schemas import (
    JOB_PAGE,
    JOB_TYPES,
    ExportQuery,
    Items,
    JobsQuery,
    MiningRequest,
    PatternsQuery,
    WaitQuery,
    create_page_type,
    make_schema_reference,
)
from service.api.submitting import (
    create_job_response,
    get_job_result,
    resolve_spec,
    start_dataset_job,
    start_job,
    wait_for_job,
)
from worker.queue.jobs import Job

blueprint = Blueprint("jobs", __name__, url_prefix="/v1/jobs")


def describe_job_responses(blueprint: Blueprint, kind: str) -> Callable[..., Any]:
    """Return a decorator that documents the 200 and 202 responses of a job of `kind`."""
    ended = blueprint.describe_response(200, JOB_TYPES[kind], "The job has ended.")
    unfinished = blueprint.describe_response(202, JOB_TYPES[kind], "It has not ended.")
    return lambda view: ended(unfinished(view))


@blueprint.post("")
@blueprint.parse_query(WaitQuery)
@blueprint.parse_body(MiningRequest)
@describe_job_responses(blueprint, "mine")
def submit_job(query: WaitQuery, spec: MiningRequest) -> Response:
    """Mine a dataset"""
    if spec.sequences is not UNSET:
        data = from_lists(spec.sequences)
        resolved_spec = replace(spec, sequences=UNSET).resolve(data)

        def store_input() -> Json:
            return {"blob": store.blobs.write_job_input(data.to_bytes())}

        return create_job_response(
            *start_job("mine", data.version, resolved_spec, store_input), query.wait
        )
    manifest = store.datasets.get_manifest(spec.dataset)
    return create_job_response(
        *start_dataset_job("mine", manifest, resolve_spec(spec, manifest)), query.wait
    )


@blueprint.get("")
@blueprint.parse_query(JobsQuery)
@blueprint.response(200, JOB_PAGE)
def list_jobs(query: JobsQuery) -> Response:
    """List jobs, newest first"""
    jobs, total = store.jobs.list_jobs(query.offset, query.limit, query.status, query.dataset)
    return create_page_response(
        "jobs",
        [job.build_state(with_result=False) for job in jobs],
        total,
        query.offset,
        query.limit,
    )


@blueprint.get("/<id>")
@blueprint.parse_query(WaitQuery)
@blueprint.response(200, make_schema_reference("Job"))
def get_job(query: WaitQuery, id: str) -> Response:
    """Poll a job"""
    return create_json_response(wait_for_job(store.jobs.get_job(id), query.wait).build_state())


def _require_succeeded(job: Job) -> Job:
    """Return `job`, or raise Conflict if it has not succeeded."""
    if job.status != "succeeded":
        remedy = "Its `error` says why." if job.has_ended else "Wait for it with ?wait=SECONDS."
        raise Conflict(f"The job's status is {job.status}, so it has no patterns. {remedy}")
    return job


def locate_patterns(job: Job) -> tuple[str, int]:
    """Return the PatternStore key and the count of `job`'s patterns, or raise Conflict."""
    if "patterns" not in _require_succeeded(job).fields:
        raise Conflict(f"A job of kind {job.kind} has its whole answer in its `result`.")
    return job.fields["patterns"].decode(), job.decode_field("result")["total"]


@blueprint.get("/<id>/patterns")
@blueprint.parse_query(PatternsQuery)
@blueprint.describe_response(200, create_page_type("patterns", Pattern))
def get_patterns(query: PatternsQuery, id: str) -> Response:
    """Read a page of a job's patterns, in rank order"""
    key, total = locate_patterns(store.jobs.get_job(id))
    stop = min(query.offset + query.limit, total)
    lines = b"".join(store.results.export_patterns(key, "ndjson", query.offset, stop))
    patterns = RawJson(b"[%b]" % lines.rstrip().replace(b"\n", b","))
    return create_page_response("patterns", patterns, total, query.offset, query.limit)


def create_result_response(job: Job, format: str) -> Response:
    """Return the result of the ended analysis `job` as CSV or a report, or raise its error."""
    result = get_job_result(job)
    if format in REPORT_MEDIA_TYPES:
        return create_report_response(job, result, format)
    text = load_analysis(job.kind).format_result_as_csv(result)
    return create_download_response(lambda: [text], MEDIA_TYPES["csv"], f"{job.kind}.csv")


_EXPORT_CONTENT = {
    kind: {"schema": {"type": "string"}} for kind in (MEDIA_TYPES | REPORT_MEDIA_TYPES).values()
}


# A separate operation, because a generated client decodes all responses of one in the same way.
@blueprint.get("/<id>/export")
@blueprint.parse_query(ExportQuery)
@blueprint.doc(responses={200: {"description": "OK", "content": _EXPORT_CONTENT}})
def export_patterns(query: ExportQuery, id: str) -> Response:
    """Stream a job's patterns in rank order or a question's lists as CSV, or get a report"""
    job = store.jobs.get_job(id)
    if job.kind in ANALYSES and query.format in ("csv", *REPORT_MEDIA_TYPES):
        DataSelection.reject_fields(
            "A question's lists come whole.", offset=query.offset > 0, limit=query.limit
        )
        return create_result_response(_require_succeeded(job), query.format)
    key, total = locate_patterns(job)
    stop = min(query.offset + (query.limit or total), total)
    if query.format in REPORT_MEDIA_TYPES:
        stop = min(stop, query.offset + MAX_REPORT_PATTERNS)
        lines = b"".join(store.results.export_patterns(key, "ndjson", query.offset, stop))
        patterns = list(map(decode_json, lines.splitlines()))
        page = {"total": total, "offset": query.offset, "patterns": patterns}
        return create_report_response(job, page, query.format)
    export = partial(store.results.export_patterns, key, query.format, query.offset, stop)
    return create_download_response(export, MEDIA_TYPES[query.format], f"patterns.{query.format}")


@blueprint.before_request
def export_other_formats() -> Response | None:
    """Route a request for a page of patterns to the export, unless its format is JSON."""
    if request.endpoint == "jobs.get_patterns" and request.args.get("format", "json") != "json":
        return export_patterns(**request.view_args or {})
    return None


@blueprint.get("/<id>/plot")
@blueprint.parse_query()
@blueprint.describe_response(200, Plot)
def get_plot(id: str) -> Response:
    """Read a job's patterns as points of balance against support"""
    job = store.jobs.get_job(id)
    key, total = locate_patterns(job)
    if not job.decode_field("spec")["duals"]:
        raise Conflict("The job's data has no sides, so its patterns have no balance.")
    return create_json_response(store.results.build_plot(key, total))


@blueprint.get("/<id>/items")
@blueprint.parse_query()
@blueprint.describe_response(200, Items)
def get_items(id: str) -> Response:
    """Read what the names of items in a job's answer stand for"""
    job = _require_succeeded(store.jobs.get_job(id))
    if "patterns" in job.fields:
        items = store.results.read_alphabet(job.fields["patterns"].decode()).items
    else:
        items = deserialize(list[Item], decode_json(job.fields.get("items", b"[]")))
    fields = {name: dict(zip(Item._fields[1:], rest, strict=True)) for name, *rest in items}
    return create_json_response({"items": fields})


@blueprint.post("/<id>/cancel")
@blueprint.parse_query()
@blueprint.response(200, make_schema_reference("Job"))
def cancel_job(id: str) -> Response:
    """Stop a job"""
    if store.jobs.get_job(id).kind in ("import", "replays"):
        require_write_key()
    return create_json_response(store.jobs.cancel_job(id).build_state())


@blueprint.delete("/<id>")
@mark_write_access
@blueprint.parse_query()
@blueprint.response(204)
def delete_job(id: str) -> None:
    """Stop a job and drop its result"""
    store.jobs.delete_job(id)
