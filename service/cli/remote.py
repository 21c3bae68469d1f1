"""An HTTP client of a running service."""

from collections.abc import Iterator
from contextlib import contextmanager
from http.client import HTTPException, HTTPResponse
from urllib.error import HTTPError
from urllib.parse import quote, urlencode, urlsplit
from urllib.request import ProxyHandler, Request, build_opener

from mining.analyses import load_analysis
from mining.runtime.errors import StratmineError
from mining.runtime.progress import open_progress_bar
from mining.schema.records import Json
from mining.schema.serialization import decode_json, serialize
from worker.settings import is_loopback

POLL_SECONDS = 1
TIMEOUT_SECONDS = 600


class ServiceClient:
    """Calls the API at `url` with the API key `key`. Every failure raises StratmineError."""

    def __init__(self, url: str, key: str | None) -> None:
        self.url, self.key = url.rstrip("/").removesuffix("/v1"), key
        address = urlsplit(self.url)
        if address.scheme not in ("http", "https") or not address.hostname:
            raise StratmineError(f"{url!r} is no address, such as http://127.0.0.1:8000.")
        self._opener = build_opener(ProxyHandler({} if is_loopback(address.hostname) else None))

    @contextmanager
    def _open_response(
        self, method: str, path: str, body: bytes | None = None
    ) -> Iterator[HTTPResponse]:
        """Send a request and yield its response, translating HTTP and network errors."""
        request = Request(self.url + path, body, method=method)
        if self.key:
            request.add_unredirected_header("Authorization", f"Bearer {self.key}")
        try:
            with self._opener.open(request, timeout=TIMEOUT_SECONDS) as response:
                yield response
        except HTTPError as error:
            is_problem = error.headers.get_content_type() == "application/problem+json"
            detail = decode_json(error.read())["detail"] if is_problem else f"{self.url}: {error}"
            raise StratmineError(detail) from None
        except (OSError, HTTPException) as error:
            raise StratmineError(f"No whole answer came from {self.url}: {error}") from None

    def request_json(self, method: str, path: str, body: bytes | None = None) -> Json:
        """Send a request to `path`, and return its response decoded as JSON."""
        with self._open_response(method, path, body) as response:
            return decode_json(response.read())

    def stream_lines(self, path: str) -> Iterator[bytes]:
        """GET `path`, and yield the response in chunks of whole lines."""
        with self._open_response("GET", path) as response:
            # Iterating by line would treat a truncated response as complete.
            while chunk := response.read(2**20):
                yield chunk if chunk.endswith(b"\n") else chunk + response.readline()

    def fetch_report(self, job: Json, format: str) -> str:
        """Return the report of the succeeded `job` in `format`."""
        with self._open_response("GET", f"/v1/jobs/{job['id']}/export?format={format}") as response:
            return response.read().decode()

    def run_job(self, method: str, path: str, fields: Json) -> Json:
        """Submit a job with the spec `fields` to `path`, poll until it succeeds, and return it."""
        query, body = {"wait": str(POLL_SECONDS)}, None
        if method == "GET":
            query |= {
                k: v if isinstance(v, str) else serialize(v).decode() for k, v in fields.items()
            }
        else:
            body = serialize(fields)
        job = self.request_json(method, f"{path}?{urlencode(query)}", body)
        with open_progress_bar("Waiting") as on_progress:
            while not job["finished_at"]:
                on_progress(job["progress"])
                job = self.request_json("GET", f"/v1/jobs/{job['id']}?wait={POLL_SECONDS}")
        if job["status"] != "succeeded":
            raise StratmineError(job["error"]["detail"] if job["error"] else "It was canceled.")
        return job

    def run_analysis(self, dataset: str, kind: str, fields: Json) -> Json:
        """Run the analysis `kind` with the spec `fields` on `dataset`, and return its job."""
        prefix, path = f"/v1/datasets/{quote(dataset, safe='')}/", load_analysis(kind).path
        if not path:
            return self.run_job("POST", prefix + kind, fields)
        path_fields = {k: quote(v, safe="") for k, v in fields.items() if f"{{{k}}}" in path}
        query = {name: value for name, value in fields.items() if name not in path_fields}
        return self.run_job("GET", prefix + path.format_map(path_fields), query)
