"""The page reports what really happened to a canceled upload or a replacement."""

import gzip

import pytest
from playwright.sync_api import expect

from tests.page.page_object import build_event_log

# Withholds the next upload's response from the page until `deliverResponse` is called.
DELAY_RESPONSE_SCRIPT = """() => {
  const send = XMLHttpRequest.prototype.send;
  delete window.deliverResponse;
  XMLHttpRequest.prototype.send = function (body) {
    XMLHttpRequest.prototype.send = send;
    const { onload, onabort } = this;
    this.onload = () => (window.deliverResponse = onload);
    this.abort = onabort;
    send.call(this, body);
  };
}"""


def count_games(api, name):
    return api.get(f"/v1/datasets/{name}").json()["sequences"]


def start_replacement(user, page, name, files):
    """Upload `files` under the existing dataset `name`, and confirm the replacement."""
    page.get_by_label("Dataset name").fill(name)
    user.upload_files(files)
    user.click_button("Replace it")


def cancel_before_response(user, page, name, content):
    """Replace the dataset `name` with `content`, and cancel before the page gets the response."""
    user.open_view()
    page.evaluate(DELAY_RESPONSE_SCRIPT)
    start_replacement(user, page, name, {"games.csv": content})
    page.wait_for_function("() => window.deliverResponse !== undefined")
    user.click_button("Cancel")
    page.evaluate("() => window.deliverResponse()")


def test_a_cancel_after_the_commit_reports_stored(user, page, api, name):
    api.upload_dataset(name, build_event_log("a"))
    cancel_before_response(user, page, name, build_event_log("b", "c"))
    user.expect_reports("Added 2 games")
    assert count_games(api, name) == 2


def test_a_cancel_before_the_202_cancels_the_job(user, page, service, api, name):
    api.upload_dataset(name, build_event_log("a"))
    worker = service.find_child("worker")
    worker.suspend()
    try:
        cancel_before_response(user, page, name, gzip.compress(build_event_log("b", "c")))
        user.expect_reports("Not stored")
    finally:
        worker.resume()
    [job] = api.get("/v1/jobs", params={"dataset": name}).json()["jobs"]
    assert job["status"] == "canceled"
    assert count_games(api, name) == 1


@pytest.mark.parametrize(
    ("extra_row", "expected_report", "expected_count"),
    [(b"", "Added 3 games", 3), (b"d,Ann,win,soon,Scout\n", "Not stored", 1)],
    ids=["valid", "invalid"],
)
def test_a_replacement_with_two_files_is_atomic(
    user, page, api, name, extra_row, expected_report, expected_count
):
    api.upload_dataset(name, build_event_log("a"))
    user.open_view()
    files = {"1.csv": build_event_log("b", "c"), "2.csv": build_event_log("d") + extra_row}
    start_replacement(user, page, name, files)
    user.expect_reports(expected_report)
    expect(page.locator(".reports h3")).to_have_text("2 files")
    assert count_games(api, name) == expected_count


@pytest.mark.parametrize(
    ("is_job_lost", "expected_upload_count"), [(False, 1), (True, 2)], ids=["job kept", "job lost"]
)
def test_a_retry_after_an_outage_reports_the_stored_games(
    user, page, api, name, is_job_lost, expected_upload_count
):
    uploads = []

    def report_job_as_running(route):
        """Forward the upload, and answer the first one as if its import were unfinished."""
        uploads.append(route.request)
        if len(uploads) > 1:
            return route.continue_()
        job = api.put(f"/v1/datasets/{name}?wait=0", data=content).json()
        assert api.get_job(job, wait=60)["status"] == "succeeded"
        job_id = "0" * len(job["id"]) if is_job_lost else job["id"]
        return route.fulfill(status=202, json=job | {"id": job_id, "status": "running"})

    content = gzip.compress(build_event_log("a", "b"))
    user.open_view()
    page.route(f"**/v1/datasets/{name}?*", report_job_as_running)
    page.route("**/v1/jobs/*", lambda route: route.abort(), times=1)
    user.upload_files({f"{name}.csv.gz": content})
    user.click_button("Try again")
    user.expect_reports(f"Added 2 games to {name}. Open")
    assert len(uploads) == expected_upload_count
