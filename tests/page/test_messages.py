"""How the page displays a problem's `cause`, `remedy` and `detail`."""

import pytest
from playwright.sync_api import expect

from tests.page.page_object import XSS_PAYLOAD

PROBLEM = {"code": "invalid_spec", "detail": "field: Cause. API remedy.", "cause": "Cause."}


@pytest.mark.parametrize(
    ("fields", "expected_text"),
    [
        (
            {"remedy": {"code": "replace_dataset", "values": {}}},
            "Cause. Use another name, or replace it.",
        ),
        (
            {"remedy": {"code": "keep_action", "values": {"action": XSS_PAYLOAD}}},
            f"Cause. To search for “{XSS_PAYLOAD}”, set “Actions” to “Everything” under "
            "“More settings”.",
        ),
        (
            {"remedy": {"code": "set_option", "values": {"option": "dates"}}},
            "Cause. Choose the order of dates.",
        ),
        ({"remedy": {"code": "set_option", "values": {"option": "unknown"}}}, PROBLEM["detail"]),
        ({"remedy": {"code": "unknown", "values": {}}}, PROBLEM["detail"]),
        ({"cause": None}, PROBLEM["detail"]),
        ({}, "Cause."),
    ],
    ids=["code", "values", "option", "unknown-option", "unknown-code", "no-cause", "no-remedy"],
)
def test_problem_text(user, page, fields, expected_text):
    page.route(
        "**/v1/datasets/missing", lambda route: route.fulfill(status=422, json=PROBLEM | fields)
    )
    user.open_view("missing")
    expect(page.get_by_role("alert")).to_have_text(expected_text)
