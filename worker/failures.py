"""The JSON form of an error, which a failed job stores and a problem response repeats."""

from mining.runtime.errors import Remedy, StratmineError
from mining.schema.records import UNSET, Json, declare_field, record, set_schema_name

CAUSE_DESCRIPTION = "`detail` without a leading field name, and without the advice of `remedy`."
REMEDY_DESCRIPTION = "The advice that ends `detail`, for a client that words it itself."


@set_schema_name("Remedy")
@record
class RemedyReference:
    """A Remedy without its text."""

    code: str = declare_field("Stable; for programs.")
    values: dict[str, Json] = declare_field("The parameters of the advice, by name.")


@record
class Failure:
    """Why a job failed. A job stored by an earlier release has no `cause`."""

    code: str
    detail: str
    cause: str = declare_field(CAUSE_DESCRIPTION, default=UNSET)
    remedy: RemedyReference = declare_field(REMEDY_DESCRIPTION, default=UNSET)
    errors: Json = declare_field("By field or line.", default=UNSET)

    @classmethod
    def from_error(cls, error: StratmineError) -> Failure:
        """Return the JSON form of `error`."""
        remedy = error.remedy
        return cls(
            code=error.code,
            detail=error.detail,
            cause=error.cause,
            remedy=RemedyReference(code=remedy.code, values=remedy.values) if remedy else UNSET,
            errors=error.errors or UNSET,
        )

    def to_error(self) -> StratmineError:
        """Return an error whose `from_error` equals this failure."""
        error = StratmineError(self.detail, self.errors or None)
        error.code, error.cause = self.code, self.cause or self.detail
        if self.remedy:
            text = self.detail.rpartition(error.cause)[2].strip()
            error.remedy = Remedy(self.remedy.code, text, self.remedy.values)
        return error
