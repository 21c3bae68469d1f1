"""Storage in an S3 bucket, through only those calls that S3-compatible servers have in common."""

import math
import os
import random
import time
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from functools import cached_property
from http import HTTPStatus
from itertools import chain
from typing import Any, override
from urllib.parse import unquote

import boto3
from botocore import exceptions
from botocore.config import Config

from mining.runtime.errors import StratmineError
from worker.errors import DataDeleted, StorageFull
from worker.storage.backend import RawReader, report_unavailable

PART_BYTES = 2**23
CONCURRENT_PARTS = 2
# Below the 60 s after which proxies commonly drop the request that is waiting for the storage.
RETRY_TIMEOUT_SECONDS = 30.0
INITIAL_BACKOFF_SECONDS, MAX_BACKOFF_SECONDS = 0.1, 4.0
# For each socket operation. A transfer that makes progress has no time limit.
SOCKET_TIMEOUT_SECONDS = 20

_RETRYABLE_STATUSES = (408, 409, 429, 500, 502, 503, 504)
_QUOTA_CODES = ("QuotaExceeded", "XMinioAdminBucketQuotaExceeded")
_NETWORK_ERRORS = (
    exceptions.ConnectionError,
    exceptions.HTTPClientError,
    exceptions.IncompleteReadError,
)
_CREDENTIAL_ERRORS = (
    exceptions.NoCredentialsError,
    exceptions.PartialCredentialsError,
    exceptions.ProfileNotFound,
)


class _PreconditionFailed(Exception):
    """The key of a conditional write exists."""


class S3Backend:
    """Implements Backend on `address`, which is s3://BUCKET/PREFIX."""

    def __init__(self, address: str) -> None:
        self.bucket, _, prefix = address.removeprefix("s3://").partition("/")
        self.key_prefix = f"{unquote(prefix).strip('/')}/".lstrip("/")

    @cached_property
    def _client(self) -> Any:
        """Created on first use, so that forked processes share no connection."""
        config = Config(
            connect_timeout=SOCKET_TIMEOUT_SECONDS,
            read_timeout=SOCKET_TIMEOUT_SECONDS,
            max_pool_connections=64,
            # botocore retries by count, and not while a response body is read. See send_request.
            retries={"total_max_attempts": 1},
            # GCS and older servers reject the checksum trailers that are sent by default.
            request_checksum_calculation="when_required",
            response_checksum_validation="when_required",
        )
        session = boto3.Session(region_name=os.environ.get("AWS_REGION") or None)
        return session.client("s3", config=config)

    def send_request(self, operation: str, **parameters: Any) -> dict[str, Any]:
        """Returns the response with its `Body` as bytes. Retries with exponential backoff."""
        deadline, backoff = math.inf, INITIAL_BACKOFF_SECONDS
        while True:
            try:
                response = getattr(self._client, operation)(Bucket=self.bucket, **parameters)
                if "Body" in response:
                    response["Body"] = response["Body"].read()
                return response
            except (exceptions.BotoCoreError, exceptions.ClientError) as error:
                deadline = min(deadline, time.monotonic() + RETRY_TIMEOUT_SECONDS)
                if not _is_retryable(error) or time.monotonic() >= deadline:
                    raise self._translate_error(error, operation) from None
            time.sleep(random.uniform(backoff / 2, backoff))
            backoff = min(2 * backoff, MAX_BACKOFF_SECONDS)

    def _translate_error(self, error: Exception, operation: str) -> Exception:
        """Returns the service's exception for a botocore `error` that `operation` raised."""
        status, code = _get_status_and_code(error)
        if code == "NoSuchBucket":
            detail = f"The bucket {self.bucket!r} does not exist. Check STRATMINE_STORAGE."
        elif status == HTTPStatus.NOT_FOUND and operation.startswith(("get", "head", "delete")):
            return DataDeleted()
        elif status == HTTPStatus.PRECONDITION_FAILED and operation == "put_object":
            return _PreconditionFailed()
        elif status == HTTPStatus.INSUFFICIENT_STORAGE or code in _QUOTA_CODES:
            return StorageFull("The bucket is full. Delete datasets, or raise its quota.")
        elif status in (HTTPStatus.UNAUTHORIZED, HTTPStatus.FORBIDDEN):
            detail = f"The bucket denies {operation} ({code}). Check the AWS credentials."
        elif status == HTTPStatus.NOT_IMPLEMENTED:
            detail = f"The bucket does not implement {operation}, or its If-None-Match header."
        elif isinstance(error, _CREDENTIAL_ERRORS):
            detail = f"{error}. Check AWS_PROFILE, or AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY."
        else:
            return report_unavailable(error)
        return report_unavailable(error, detail)

    def get_free_bytes(self) -> float:
        """Returns infinity: a bucket does not report its free space."""
        return math.inf

    def write_file(self, path: str, chunks: Iterable[bytes]) -> None:
        """Stores `chunks` at `path` with one PUT, or above PART_BYTES a multipart upload."""
        key, parts = self.key_prefix + path, _join_into_parts(chunks)
        first_part = next(parts, b"")
        if (second_part := next(parts, None)) is None:
            self.send_request("put_object", Key=key, Body=first_part)
            return
        upload_id = self.send_request("create_multipart_upload", Key=key)["UploadId"]
        upload = {"Key": key, "UploadId": upload_id}
        try:
            uploaded = list(self._upload_parts(upload, chain([first_part, second_part], parts)))
            self.send_request(
                "complete_multipart_upload", MultipartUpload={"Parts": uploaded}, **upload
            )
        except BaseException:
            with suppress(StratmineError):
                self.send_request("abort_multipart_upload", **upload)
            raise

    def _upload_parts(self, upload: dict[str, str], parts: Iterable[bytes]) -> Iterator[Any]:
        """Sends `parts` of the multipart `upload` concurrently, and yields their ETags in order."""

        def upload_part(number: int, part: bytes) -> dict[str, Any]:
            response = self.send_request("upload_part", PartNumber=number, Body=part, **upload)
            return {"PartNumber": number, "ETag": response["ETag"]}

        pending: deque[Future[Any]] = deque()
        with ThreadPoolExecutor(CONCURRENT_PARTS) as pool:
            for number, part in enumerate(parts, 1):
                if len(pending) == CONCURRENT_PARTS:
                    yield pending.popleft().result()
                pending.append(pool.submit(upload_part, number, part))
            yield from (future.result() for future in pending)

    def create_file(self, path: str, data: bytes) -> bool:
        """Stores `data` with If-None-Match. Returns False if `path` exists."""
        try:
            self.send_request("put_object", Key=self.key_prefix + path, Body=data, IfNoneMatch="*")
        except _PreconditionFailed:
            return False
        return True

    def sync_parents(self, paths: Iterable[str]) -> None:
        """Does nothing: an acknowledged object is already durable."""

    def read_file(self, path: str) -> bytes:
        """Returns the whole content of `path`."""
        return self.send_request("get_object", Key=self.key_prefix + path)["Body"]

    def open_file(self, path: str) -> RawReader:
        """Opens `path` for reads by range requests."""
        key = self.key_prefix + path
        try:
            size = self.send_request("head_object", Key=key)["ContentLength"]
        except DataDeleted:
            # A response to HEAD has no error code. This raises if the bucket is what is missing.
            self.send_request("list_objects_v2", Prefix=key, MaxKeys=1)
            raise
        return _ObjectReader(self, key, size)

    def _list_pages(self, prefix: str, **parameters: str) -> Iterator[dict[str, Any]]:
        """Yields each ListObjectsV2 response for the directory `prefix`."""
        parameters["Prefix"] = self.key_prefix + (prefix and f"{prefix}/")
        while True:
            page = self.send_request("list_objects_v2", **parameters)
            yield page
            if not page.get("IsTruncated"):
                return
            parameters["ContinuationToken"] = page["NextContinuationToken"]

    def list_files(self, prefix: str) -> Iterator[tuple[str, float]]:
        """Yields the path and modification time of each object below `prefix`."""
        for page in self._list_pages(prefix):
            for entry in page.get("Contents", ()):
                yield entry["Key"].removeprefix(self.key_prefix), entry["LastModified"].timestamp()

    def list_directories(self, prefix: str) -> Iterator[str]:
        """Yields the name of each common prefix directly below `prefix`."""
        for page in self._list_pages(prefix, Delimiter="/"):
            for entry in page.get("CommonPrefixes", ()):
                yield entry["Prefix"].removesuffix("/").rpartition("/")[2]

    def delete_file(self, path: str) -> None:
        """Deletes `path` if it exists, with a single-key request: GCS has no DeleteObjects."""
        with suppress(DataDeleted):
            self.send_request("delete_object", Key=self.key_prefix + path)


class _ObjectReader(RawReader):
    def __init__(self, backend: S3Backend, key: str, size: int) -> None:
        super().__init__(size)
        self.backend, self.key = backend, key

    @override
    def read_range(self, offset: int, length: int) -> bytes:
        byte_range = f"bytes={offset}-{offset + length - 1}"
        return self.backend.send_request("get_object", Key=self.key, Range=byte_range)["Body"]


def _get_status_and_code(error: Exception) -> tuple[int, str]:
    """Returns the HTTP status and S3 error code of `error`, or (0, "") without a response."""
    if not isinstance(error, exceptions.ClientError):
        return 0, ""
    status = error.response.get("ResponseMetadata", {}).get("HTTPStatusCode", 0)
    return status, error.response.get("Error", {}).get("Code", "")


def _is_retryable(error: Exception) -> bool:
    """Returns whether `error` is a network failure or a transient server response."""
    status, code = _get_status_and_code(error)
    return (
        isinstance(error, _NETWORK_ERRORS)
        or status in _RETRYABLE_STATUSES
        or code == "RequestTimeout"
    )


def _join_into_parts(chunks: Iterable[bytes]) -> Iterator[bytes]:
    """Yields parts of exactly PART_BYTES, as R2 requires, and then the remainder."""
    buffer = bytearray()
    for chunk in chunks:
        for offset in range(0, len(chunk), PART_BYTES):
            buffer += memoryview(chunk)[offset : offset + PART_BYTES]
            if len(buffer) >= PART_BYTES:
                yield buffer.take_bytes(PART_BYTES)
    if buffer:
        yield buffer.take_bytes()
