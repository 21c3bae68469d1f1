"""Canceling an upload before its response has named a job."""

from mining.runtime.errors import Conflict
from service.api.access import mark_write_access
from service.api.http import Blueprint
from service.api.uploads import decide_upload

blueprint = Blueprint("uploads", __name__, url_prefix="/v1/uploads")


@blueprint.post("/<id>/cancel")
@mark_write_access
@blueprint.parse_query()
@blueprint.response(204)
def cancel_upload(id: str) -> None:
    """Cancel the upload that has this X-Upload-ID header"""
    if not decide_upload(id, "canceled"):
        raise Conflict("The upload was already accepted. Read its response, and cancel its job.")
