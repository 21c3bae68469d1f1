"""Assertions about HTTP responses."""


def assert_problem(response, status, code=None):
    """Assert that `response` is problem+json with `status` and `code`, and return its detail."""
    assert response.status_code == status, response.text
    assert response.headers["Content-Type"] == "application/problem+json"
    body = response.json()
    assert body["status"] == status
    assert code in (None, body["code"])
    return body["detail"]
