"""HTTP over raw sockets, for requests that an HTTP library refuses to send."""

import json
import socket
from http.client import HTTPResponse


def build_request_head(target, *headers, version="1.1"):
    """Return the request line and `headers` as bytes. `target` is a method and a path."""
    return "\r\n".join([f"{target} HTTP/{version}", "Host: localhost", *headers, "", ""]).encode()


def open_connection(service, request_bytes, receive_buffer_bytes=None):
    """Connect to `service`, send `request_bytes`, and return the open socket."""
    client = socket.socket()
    if receive_buffer_bytes:
        client.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, receive_buffer_bytes)
    client.settimeout(20)
    client.connect(("127.0.0.1", service.port))
    client.sendall(request_bytes)
    return client


def read_response(client):
    """Read the status line and headers from the socket `client`. The body is left unread."""
    response = HTTPResponse(client)
    response.begin()
    return response


def read_json_response(client):
    """Read a response from the socket `client`, and return its status and decoded JSON body."""
    with read_response(client) as response:
        return response.status, json.load(response)
