"""Request and response types that exist only in the HTTP API, and their OpenAPI fragments."""

from dataclasses import make_dataclass
from typing import Annotated, Any, Literal

from marshmallow.validate import OneOf, Range

from mining.analyses import ANALYSES, load_analysis
from mining.analyses.listing import Listing
from mining.analyses.summary.report import Summary
from mining.io.export.patterns import MEDIA_TYPES
from mining.io.readers import TABLE_FORMATS, ReadOptions
from mining.model.filters.selection import Filter
from mining.reports import REPORT_MEDIA_TYPES
from mining.runtime.errors import InvalidSpec
from mining.schema.records import (
    UNSET,
    Json,
    Name,
    Names,
    declare_field,
    declare_inline_field,
    declare_read_only_field,
    record,
    set_schema_name,
)
from mining.schema.validation import build_schema_field
from mining.search.result import MiningResult
from mining.search.spec import MiningSpec
from mining.starcraft.replays.files import ImportResult
from worker.failures import CAUSE_DESCRIPTION, REMEDY_DESCRIPTION, RemedyReference
from worker.queue.jobs import JobState, Status
from worker.storage.conflicts import ConflictPolicy
from worker.tasks.imports import TableImportResult, TableUpload, Upload

MAX_WAIT_SECONDS = 3600
MAX_PAGE_SIZE = 10_000

_Wait = Annotated[float, Range(0, MAX_WAIT_SECONDS)]
_WAIT = "Hold the answer until the job ends, or for this many seconds."
_Offset = Annotated[int, Range(0, 2**40)]
_Limit = Annotated[int, Range(1, MAX_PAGE_SIZE)]


@record
class NoQuery:
    pass


@record
class WaitQuery:
    wait: _Wait = declare_field(_WAIT, default=0)


@record
class QuestionQuery:
    wait: _Wait = declare_field(_WAIT, default=30)
    format: Literal["json", "csv", "text", "markdown", "html"] = declare_field(
        "Once the job has succeeded, `csv` gives the result's lists, and `text`, `markdown` and "
        "`html` a report. A generated client gets these from the job's export.",
        default="json",
    )


@record
class PageQuery:
    offset: _Offset = 0
    limit: _Limit = 100


@record
class SearchQuery(PageQuery):
    search: str | None = declare_field(
        "Parts of a name. Case, accents and punctuation are ignored.", default=None
    )


@record
class JobsQuery(PageQuery):
    status: Status | None = declare_field("Only jobs with this status.", default=None)
    dataset: Name | None = declare_field("Only jobs on this dataset.", default=None)


@record
class PatternsQuery(PageQuery):
    format: Literal["json"] = declare_field("Any other gives the export.", default="json")


@record
class ExportQuery:
    format: Annotated[str, OneOf([*MEDIA_TYPES, *REPORT_MEDIA_TYPES])] = "ndjson"
    offset: _Offset = 0
    limit: _Limit = declare_field("Without it, all.", default=UNSET)


@record
class GamesQuery(PageQuery, Listing):
    pass


@record
class DatasetExportQuery:
    format: Literal["csv", "parquet"] = "csv"
    where: Filter | None = declare_field("Which games. Without it, all.", default=None)


@record
class ImportQuery(ReadOptions):
    wait: _Wait | None = declare_field(
        "After this many seconds, answer with the job.", default=None
    )
    dry_run: bool = declare_field(
        "Store nothing, and answer with the summary and `sample_games`.", default=False
    )


@record
class UploadQuery(ImportQuery):
    replace: bool = declare_field("Overwrite other content.", default=False)


@record
class AppendQuery(ImportQuery):
    sides: Literal["auto"] = declare_read_only_field(
        "As the stored games have them.", default="auto"
    )
    format: Annotated[str, OneOf(TABLE_FORMATS)] = declare_field(
        "Only a table can be appended.", default=UNSET
    )
    on_conflict: ConflictPolicy = declare_field(
        "What to do with a stored id that has other rows.", default="error"
    )


@record
class MiningRequest(MiningSpec):
    dataset: str = declare_field("A stored dataset's name.", default=UNSET)
    sequences: Json = declare_field("Sequences as in the json format.", default=UNSET)

    def check(self) -> None:
        super().check()
        if (self.dataset is UNSET) == (self.sequences is UNSET):
            raise InvalidSpec.from_field("dataset", "Give either dataset or sequences.")


@set_schema_name("Named")
@record
class SummarySpec:
    dataset: str


@record
class Problem:
    type: str = UNSET
    title: str
    status: int
    code: str = declare_field("Stable; for programs.")
    detail: str = declare_field("The cause and the remedy.")
    cause: str = declare_field(CAUSE_DESCRIPTION, default=UNSET)
    remedy: RemedyReference = declare_field(REMEDY_DESCRIPTION, default=UNSET)
    errors: dict[str, list[str]] = declare_field("By field or line.", default=UNSET)


@record
class ItemFields:
    action: str
    level: int | str | None
    window: int | None
    occurrence: int | None
    side: Literal["+", "-"] | None


@record
class Items:
    items: dict[str, ItemFields] = declare_field("By name.")


@record
class Appended:
    summary: Summary = declare_inline_field()
    added: int
    skipped: int = declare_field("Games that were already stored.")
    replaced: int = declare_field("Stored games that it overwrote.", default=0)


@record
class Health:
    status: Literal["ok", "full"]


def _create_record_type(name: str, *fields: Any, bases: tuple[type, ...] = ()) -> type:
    """Create a frozen, keyword-only dataclass called `name`, for the OpenAPI document."""
    return make_dataclass(name, fields, bases=bases, frozen=True, kw_only=True)


def create_page_type(key: str, entry_type: type, *extra_fields: Any) -> type:
    """Create the record type of a listing's page, with a list of `entry_type` under `key`."""
    next_field = "next", str | None, declare_field("The next page's URL.")
    entries_field = key, list[entry_type]  # type: ignore[valid-type]
    return _create_record_type(
        f"{entry_type.__name__}Page", entries_field, ("total", int), next_field, *extra_fields
    )


def _create_job_type(kind: str, spec_type: type, result_type: Any) -> type:
    """Create the record type of a job of `kind`, with typed `spec` and `result` fields."""
    return _create_record_type(
        f"{kind.capitalize()}Job",
        ("kind", Literal[kind]),
        ("spec", spec_type, declare_field("Every effective value.")),
        (
            "result",
            result_type | None,
            declare_field("Null until it has succeeded, and in lists of jobs."),
        ),
        bases=(JobState,),
    )


JOB_TYPES = {
    "mine": _create_job_type("mine", MiningRequest, MiningResult),
    "replays": _create_job_type("replays", Upload, ImportResult),
    "import": _create_job_type("import", TableUpload, TableImportResult),
    "summary": _create_job_type("summary", SummarySpec, Summary),
} | {
    kind: _create_job_type(kind, question, question.get_result_type())
    for kind in ANALYSES
    for question in [load_analysis(kind)]
}


def make_schema_reference(name: str) -> dict[str, str]:
    """Return an OpenAPI `$ref` to the component schema `name`."""
    return {"$ref": f"#/components/schemas/{name}"}


ANY_JOB = {
    "oneOf": [make_schema_reference(job.__name__) for job in JOB_TYPES.values()],
    "discriminator": {
        "propertyName": "kind",
        "mapping": {
            kind: make_schema_reference(job.__name__)["$ref"] for kind, job in JOB_TYPES.items()
        },
    },
}
JOB_PAGE = {
    "type": "object",
    "required": ["jobs", "total", "next"],
    "properties": {
        "jobs": {"type": "array", "items": make_schema_reference("Job")},
        "total": {"type": "integer"},
        "next": {"type": ["string", "null"]},
    },
}

ALIASES = build_schema_field(dict[Name, dict[Name, Names]], required=True)
_STRINGS = {"type": "array", "items": {"type": "string"}}
_GROUPS = {"type": "object", "additionalProperties": _STRINGS}
ALIASES_BODY = {
    "required": True,
    "content": {
        "application/json": {
            "schema": {"type": "object", "additionalProperties": _GROUPS},
            "example": {"player": {"Reynor": ["GOReynor"]}},
        }
    },
}
ALIAS_CHANGES = build_schema_field(dict[Name, dict[Name, Names | None] | None], required=True)
_CHANGES = {
    "type": ["object", "null"],
    "additionalProperties": _STRINGS | {"type": ["array", "null"]},
}
ALIAS_CHANGES_BODY = {
    "required": True,
    "content": {
        "application/json": {
            "schema": {"type": "object", "additionalProperties": _CHANGES},
            "example": {"player": {"Reynor": ["GOReynor"], "Serral": None}},
        }
    },
}

FILE = {"type": "string", "format": "binary"}


def describe_upload_body(**file_schemas: Json) -> Json:
    """Return the OpenAPI request body for one raw file, or a form with `file_schemas`."""
    form = {"type": "object", "required": ["file"], "properties": file_schemas}
    content = {
        "application/octet-stream": {"schema": FILE},
        "multipart/form-data": {"schema": form},
    }
    return {"required": True, "content": content}
