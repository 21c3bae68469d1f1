"""A truncated request body changes nothing, at whichever byte it ends."""

import gzip
import itertools
import json
import random
import socket
import struct

import pytest
from urllib3 import encode_multipart_formdata

from tests.service import wire
from tests.service.payloads import make_log, make_zip


def encode_raw(content):
    """Return `content` and its media type."""
    return content, "application/octet-stream"


def encode_multipart(content):
    """Return a multipart body with `content` as its file, and its media type."""
    return encode_multipart_formdata({"file": ("upload", content)}, "boundary")


def encode_padded_json(document):
    """Return JSON that stays valid when truncated in its trailing spaces, and its media type."""
    return json.dumps(document).encode() + b" " * 100, "application/json"


LOG = make_log(*"cdefgh")
PUT, APPEND = "PUT /v1/datasets/{}?replace=true", "POST /v1/datasets/{}/games"
REPLAYS = "POST /v1/datasets/{}/replays"
UPLOADS = {
    "put": (PUT, encode_raw(LOG)),
    "put sequences": (PUT, encode_raw(b"1 -1 2 -1 -2\n" * 50)),
    "put gzip": (PUT, encode_raw(gzip.compress(LOG, mtime=0))),
    "put multipart": (PUT, encode_multipart(LOG)),
    "append": (APPEND, encode_raw(LOG)),
    "append gzip": (APPEND, encode_raw(gzip.compress(LOG, mtime=0))),
    "append multipart": (APPEND, encode_multipart(LOG)),
    "replay": (REPLAYS, encode_raw(b"MPQ\x1b" * 200)),
    "replays zipped": (REPLAYS, encode_raw(make_zip(b"MPQ\x1b" * 200))),
    "replays multipart": (REPLAYS, encode_multipart(b"MPQ\x1b" * 200)),
    "aliases": ("PUT /v1/datasets/{}/aliases", encode_padded_json({"player": {"A": ["B"]}})),
    "job": ("POST /v1/jobs", encode_padded_json({"sequences": [["cut"]]})),
    "question": ("POST /v1/datasets/{}/imbalances", encode_padded_json({})),
}


def encode_chunks(body, rng):
    """Return `body` in chunked transfer encoding, split at five random offsets."""
    boundaries = [0, *sorted(rng.sample(range(1, len(body)), 5)), len(body), len(body)]
    return b"".join(
        b"%x\r\n%b\r\n" % (end - start, body[start:end])
        for start, end in itertools.pairwise(boundaries)
    )


@pytest.mark.parametrize("chunked", [False, True], ids=["length", "chunked"])
@pytest.mark.parametrize("kind", UPLOADS)
def test_an_upload_cut_at_any_byte_changes_nothing(service, api, name, kind, chunked):
    rng = random.Random(kind)
    target, (body, media_type) = UPLOADS[kind]
    framing = "Transfer-Encoding: chunked" if chunked else f"Content-Length: {len(body)}"
    head = wire.build_request_head(target.format(name), f"Content-Type: {media_type}", framing)
    body = encode_chunks(body, rng) if chunked else body
    api.upload_dataset(name, make_log("a", "b"))

    def get_state():
        """Return the dataset's summary and the id of the latest job."""
        latest_jobs = api.get("/v1/jobs?limit=1").json()["jobs"]
        return api.get(f"/v1/datasets/{name}").json(), [job["id"] for job in latest_jobs]

    initial_state = get_state()
    for offset in [0, *range(len(body) - 8, len(body)), *rng.sample(range(len(body)), 25)]:
        with wire.open_connection(service, head + body[:offset]) as reset_client:
            reset_client.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
        with wire.open_connection(service, head + body[:offset]) as client:
            client.shutdown(socket.SHUT_WR)
            status, document = wire.read_json_response(client)
        assert status == 400 and "cut short" in document["detail"], (offset, document)
    for offset in rng.sample(range(len(head)), 5):
        wire.open_connection(service, head[:offset]).close()
    assert get_state() == initial_state

    with wire.open_connection(service, head + body) as client:
        status, document = wire.read_json_response(client)
    assert status < 300, document
