"""An in-memory S3 server on loopback, with fault injection. Like GCS, it has no DeleteObjects."""

import threading
import time
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, quote, unquote, urlsplit

import pytest

from tests.s3 import set_aws_environment

BUCKET = "games"
PAGE_SIZE = 3


class MockS3Server(ThreadingHTTPServer):
    """Holds one bucket in `objects`, and records the headers of each request."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), RequestHandler)
        self.objects, self.request_headers = {}, []
        self.honours_if_none_match = True
        # Called with each request. Returns None, or the (status, code) of an error response.
        self.inject_fault = lambda request: None
        self.seconds_per_byte = 0


class RequestHandler(BaseHTTPRequestHandler):
    """Implements GetObject, HeadObject, PutObject, DeleteObject and ListObjectsV2."""

    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *arguments):
        pass

    def send_body(self, status, body=b"", **headers):
        """Send a response, sleeping for the server's `seconds_per_byte` before each byte."""
        self.send_response(status)
        headers |= {"Content-Length": len(body), "ETag": '"1"'}
        for name, value in (headers | {"Last-Modified": "Wed, 01 Jan 2020 00:00:00 GMT"}).items():
            self.send_header(name, value)
        self.end_headers()
        if self.command == "HEAD":
            return
        for chunk in [bytes([byte]) for byte in body] if self.server.seconds_per_byte else [body]:
            time.sleep(self.server.seconds_per_byte)
            self.wfile.write(chunk)

    def send_s3_error(self, status, code):
        self.send_body(status, f"<Error><Code>{code}</Code></Error>".encode())

    def handle_request(self):
        url, objects = urlsplit(self.path), self.server.objects
        bucket, _, key = unquote(url.path)[1:].partition("/")
        self.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.request_headers.append(self.headers)
        if fault := self.server.inject_fault(self):
            self.send_s3_error(*fault)
        elif bucket != BUCKET:
            self.send_s3_error(404, "NoSuchBucket")
        elif self.command == "POST":
            self.send_s3_error(400, "InvalidArgument")
        elif self.command == "PUT":
            is_conditional = self.server.honours_if_none_match and "If-None-Match" in self.headers
            if is_conditional and key in objects:
                self.send_s3_error(412, "PreconditionFailed")
            else:
                objects[key] = self.body
                self.send_body(200)
        elif not key:
            self.send_listing(dict(parse_qsl(url.query)))
        elif key not in objects:
            self.send_s3_error(404, "NoSuchKey")
        elif self.command == "DELETE":
            del objects[key]
            self.send_body(204)
        elif byte_range := self.headers.get("Range"):
            first, last = map(int, byte_range.removeprefix("bytes=").split("-"))
            content_range = {"Content-Range": f"bytes {first}-{last}/{len(objects[key])}"}
            self.send_body(206, objects[key][first : last + 1], **content_range)
        else:
            self.send_body(200, objects[key])

    do_GET = do_HEAD = do_PUT = do_POST = do_DELETE = handle_request

    def send_listing(self, query):
        """Send the page of a ListObjectsV2 response that the `query` parameters select."""
        prefix, entries = query.get("prefix", ""), set()
        encode = quote if "encoding-type" in query else str
        for key in [key for key in self.server.objects if key.startswith(prefix)]:
            name, delimiter, _ = key.removeprefix(prefix).partition("/")
            if delimiter and "delimiter" in query:
                directory = encode(f"{prefix}{name}/")
                entries.add(f"<CommonPrefixes><Prefix>{directory}</Prefix></CommonPrefixes>")
            else:
                entries.add(
                    f"<Contents><Key>{encode(key)}</Key><Size>{len(self.server.objects[key])}"
                    "</Size><LastModified>2020-01-01T00:00:00Z</LastModified></Contents>"
                )
        start = int(query.get("continuation-token", 0))
        xml = "".join(sorted(entries)[start : start + PAGE_SIZE])
        if start + PAGE_SIZE < len(entries):
            xml += "<IsTruncated>true</IsTruncated>"
            xml += f"<NextContinuationToken>{start + PAGE_SIZE}</NextContinuationToken>"
        if "encoding-type" in query:
            xml += "<EncodingType>url</EncodingType>"
        self.send_body(200, f"<ListBucketResult>{xml}</ListBucketResult>".encode())


@contextmanager
def run_mock_s3():
    """Yield a running MockS3Server, with the AWS variables pointing at it."""
    with MockS3Server() as server, pytest.MonkeyPatch.context() as monkeypatch:
        set_aws_environment(monkeypatch, f"http://127.0.0.1:{server.server_port}")
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        try:
            yield server
        finally:
            server.shutdown()
