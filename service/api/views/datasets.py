"""Listing, uploading, summarizing and deleting datasets."""

from flask import Response, url_for

from mining.analyses.summary.report import Summary
from mining.runtime.errors import NotFound
from mining.schema.records import UNSET, declare_field
from service.api.access import mark_write_access
from service.api.changes import serialize_deletion
from service.api.http import Blueprint, create_json_response, create_page_response, store
from service.api.schemas import (
    FILE,
    JOB_TYPES,
    PageQuery,
    SummarySpec,
    UploadQuery,
    create_page_type,
    describe_upload_body,
)
from service.api.submitting import (
    create_job_response,
    get_job_result,
    start_dataset_job,
    wait_until_finished,
)
from service.api.uploads import check_dataset_name, import_table
from worker.maintenance import collect_garbage
from worker.queue.jobs import Job
from worker.storage.datasets import build_summary
from worker.storage.writer import DatasetWriter

blueprint = Blueprint("datasets", __name__, url_prefix="/v1/datasets")
_DAMAGED_FIELD = (
    "damaged",
    dict[str, str],
    declare_field(
        "The error of each dataset whose manifest cannot be read, by name.", default=UNSET
    ),
)


@blueprint.get("")
@blueprint.parse_query(PageQuery)
@blueprint.describe_response(200, create_page_type("datasets", Summary, _DAMAGED_FIELD))
def list_datasets(query: PageQuery) -> Response:
    """List datasets by name"""
    manifests, damaged = store.datasets.list_datasets()
    summaries = list(map(build_summary, manifests[query.offset : query.offset + query.limit]))
    extra_fields = {"damaged": damaged} if damaged else {}
    return create_page_response(
        "datasets", summaries, len(manifests), query.offset, query.limit, **extra_fields
    )


@blueprint.put("/<name>")
@mark_write_access
@blueprint.parse_query(UploadQuery)
@blueprint.doc(requestBody=describe_upload_body(file=FILE, dictionary=FILE))
@blueprint.describe_response(201, Summary, "Stored.")
@blueprint.describe_response(200, Summary, "It already had this content, or it is a dry run.")
@blueprint.describe_response(202, JOB_TYPES["import"], "Only with `wait`: it is still being read.")
def put_dataset(query: UploadQuery, name: str) -> Response:
    """Store a dataset"""
    check_dataset_name(name)
    result = import_table(name, query, query.wait, is_append=False, replace=query.replace)
    if isinstance(result, Job):
        return create_job_response(result, cached=False)
    if query.dry_run:
        return create_json_response(result.summary)
    location = url_for(".get_dataset", name=name)
    return create_json_response(result.summary, 201 if result.changed else 200, Location=location)


@blueprint.get("/<name>")
@blueprint.parse_query()
@blueprint.describe_response(200, Summary)
def get_dataset(name: str) -> Response:
    """Summarise a dataset"""
    manifest = store.datasets.get_manifest(name)
    if manifest.summary:
        return create_json_response(build_summary(manifest))
    job = wait_until_finished(start_dataset_job("summary", manifest, SummarySpec(dataset=name))[0])
    return create_json_response(build_summary(manifest, computed=get_job_result(job)))


@blueprint.delete("/<name>")
@mark_write_access
@blueprint.parse_query()
@blueprint.response(204)
def delete_dataset(name: str) -> None:
    """Delete a dataset"""
    with serialize_deletion(name) as has_canceled_import:
        try:
            DatasetWriter(store.datasets, name).delete_dataset()
        except NotFound:
            if not has_canceled_import:  # Otherwise that import would have created the dataset.
                raise
    collect_garbage(store, name, grace_seconds=0)
