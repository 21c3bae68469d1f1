"""Listing, reading, deleting and exporting the games of a dataset."""

import io
import re
from collections.abc import Iterator
from contextlib import ExitStack
from functools import lru_cache
from typing import Any

from flask import Response, send_file

from mining.analyses.listing import GameList, Listing
from mining.analyses.summary.report import Summary
from mining.io.export.games import export_games
from mining.io.export.tables import MEDIA_TYPES, stream_table_file
from mining.io.readers.exported import export_sequences
from mining.model.filters.selection import select_games
from mining.model.games.detail import Game, WholeGame, find_game_index
from mining.model.games.table import NEEDS_GAMES
from mining.model.sequences import Sequences
from mining.runtime.errors import NotFound
from mining.schema.records import get_base_fields
from mining.schema.serialization import decode_json, deserialize, serialize
from mining.search.spec import DataSelection
from mining.starcraft.replays.build_order import describe_build_orders
from service.api.access import mark_write_access
from service.api.changes import serialize_change
from service.api.http import (
    Blueprint,
    create_download_response,
    create_json_response,
    create_page_response,
    store,
)
from service.api.schemas import FILE, DatasetExportQuery, GamesQuery, create_page_type
from worker.storage.datasets import build_summary
from worker.storage.manifests import Manifest
from worker.storage.pins import pin_manifest
from worker.storage.writer import DatasetWriter

blueprint = Blueprint("stored", __name__, url_prefix="/v1/datasets/<name>")
_OCTET_STREAM = "application/octet-stream"


def _describe_file_response(*media_types: str) -> Any:
    """Return a decorator that documents a 200 response with a file of `media_types`."""
    content = {media_type: {"schema": FILE} for media_type in media_types}
    return blueprint.doc(responses={200: {"description": "OK", "content": content}})


@lru_cache(8)
def _build_listing(manifest: Manifest, listing_json: bytes) -> GameList:
    """Filter and sort the games of `manifest` as `listing_json` says.

    Memoized, so that only the first page pays for it on millions of games.
    """
    return deserialize(Listing, decode_json(listing_json)).list_games(
        store.datasets.load_games(manifest)
    )


@blueprint.get("/games")
@blueprint.parse_query(GamesQuery)
@blueprint.describe_response(200, create_page_type("games", Game))
def list_games(query: GamesQuery, name: str) -> Response:
    """List games, latest first"""
    manifest = store.datasets.get_manifest(name)
    listed = _build_listing(manifest, serialize(Listing(**get_base_fields(query, Listing))))
    games = listed.get_page(store.datasets.load_games(manifest), query.offset, query.limit)
    return create_page_response("games", games, len(listed.game_indices), query.offset, query.limit)


@blueprint.get("/games/<text:id>")
@blueprint.parse_query()
@blueprint.describe_response(200, WholeGame)
def get_game(name: str, id: str) -> Response:
    """Read a game with its events"""
    return create_json_response(
        describe_build_orders(store.datasets.load_games(store.datasets.get_manifest(name)), id)
    )


@blueprint.get("/games/<text:id>/replay")
@blueprint.parse_query()
@_describe_file_response(_OCTET_STREAM)
def get_replay(name: str, id: str) -> Response:
    """Download a game's replay, as it was sent"""
    games = store.datasets.load_games(store.datasets.get_manifest(name))
    # The path is percent-decoded before routing, so "/replay" may be the end of a game id.
    if games.find_indices([full_id := f"{id}/replay"])[0] >= 0:
        return create_json_response(describe_build_orders(games, full_id))
    if not (replay := games.take_metadata(find_game_index(games, id)).get_replay_file(0)):
        raise NotFound(f"No replay is stored for the game {id[:200]!r}.")
    data = store.datasets.read_replay(games.manifest, replay.prefix, id)
    filename = re.sub(r"[\x00-\x1f\x7f/\\]", "_", replay.name)
    return send_file(io.BytesIO(data), _OCTET_STREAM, as_attachment=True, download_name=filename)


@blueprint.delete("/games/<text:id>")
@mark_write_access
@blueprint.parse_query()
@blueprint.describe_response(200, Summary)
def delete_game(name: str, id: str) -> Response:
    """Make a new version without a game"""
    with serialize_change(name):
        return create_json_response(
            build_summary(DatasetWriter(store.datasets, name).delete_game(id))
        )


@blueprint.get("/export")
@blueprint.parse_query(DatasetExportQuery)
@_describe_file_response(*MEDIA_TYPES.values())
def export_dataset(query: DatasetExportQuery, name: str) -> Response:
    """Stream games or sequences, in a form that reads back as the same"""
    manifest = store.datasets.get_manifest(name)
    with ExitStack() as stack:
        stack.enter_context(pin_manifest(store.redis, name, manifest.revision))
        response = _stream_export(manifest, query)
        response.call_on_close(stack.pop_all().close)
    return response


def _stream_export(manifest: Manifest, query: DatasetExportQuery) -> Response:
    """Return a download of the games or sequences of `manifest` that match `query`."""
    datasets = store.datasets  # The stream outlasts the request's context.
    if isinstance(data := datasets.load_metadata(manifest), Sequences):
        DataSelection.reject_fields(NEEDS_GAMES, where=query.where)
    else:
        game_indices = select_games(data, True, query.where).games

    def generate_chunks() -> Iterator[bytes]:
        if isinstance(data, Sequences):
            return stream_table_file(
                export_sequences(data, datasets.iter_runs(manifest)), query.format
            )
        return stream_table_file(export_games(data, game_indices), query.format)

    return create_download_response(
        generate_chunks, MEDIA_TYPES[query.format], f"{manifest.name}.{query.format}"
    )
