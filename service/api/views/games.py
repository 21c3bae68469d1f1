"""Endpoints that apply only to datasets of games: appends, replays, players, teams, aliases."""

import secrets
from functools import partial

from flask import Response

from mining.analyses.standings import (
    PlayerStanding,
    TeamStanding,
    list_player_standings,
    list_team_standings,
)
from mining.analyses.summary.merges import MergePreview, MergeQuery, preview_player_merge
from mining.analyses.summary.report import Summary
from mining.model.games.attributes import apply_alias_changes
from mining.schema.records import get_base_fields
from mining.schema.validation import translate_validation_errors
from mining.starcraft.replays.files import expand_uploads
from service.api.access import mark_write_access
from service.api.changes import serialize_change
from service.api.http import Blueprint, create_json_response, create_page_response, read_json, store
from service.api.schemas import (
    ALIAS_CHANGES,
    ALIAS_CHANGES_BODY,
    ALIASES,
    ALIASES_BODY,
    FILE,
    JOB_TYPES,
    Appended,
    AppendQuery,
    SearchQuery,
    WaitQuery,
    create_page_type,
    describe_upload_body,
)
from service.api.submitting import create_job_response, start_job
from service.api.uploads import (
    accept_upload,
    check_dataset_name,
    get_uploaded_files,
    import_table,
    store_upload_files,
)
from service.api.views.jobs import describe_job_responses
from worker.queue.jobs import Job, compute_job_id
from worker.storage.datasets import build_summary
from worker.storage.manifests import Manifest
from worker.storage.writer import DatasetWriter
from worker.tasks.imports import Upload

blueprint = Blueprint("games", __name__, url_prefix="/v1/datasets/<name>")


def _check_append_target(name: str) -> Manifest | None:
    """Return the manifest of dataset `name`, if any. Raise if games cannot be appended to it."""
    check_dataset_name(name)
    has_pending_changes = store.changes.has_pending_changes(name)  # One may replace the dataset.
    if (manifest := store.datasets.find_manifest(name)) and not has_pending_changes:
        store.datasets.load_games(manifest)
    return manifest


@blueprint.post("/games")
@mark_write_access
@blueprint.parse_query(AppendQuery)
@blueprint.doc(requestBody=describe_upload_body(file=FILE, dictionary=FILE))
@blueprint.describe_response(200, Appended)
@blueprint.describe_response(202, JOB_TYPES["import"], "Only with `wait`: it is still being read.")
def append_games(query: AppendQuery, name: str) -> Response:
    """Append the games of a table, creating the dataset if needed"""
    _check_append_target(name)
    result = import_table(name, query, query.wait, is_append=True, on_conflict=query.on_conflict)
    if isinstance(result, Job):
        return create_job_response(result, cached=False)
    return create_json_response(Appended(**get_base_fields(result, Appended)))


@blueprint.post("/replays")
@mark_write_access
@blueprint.parse_query(WaitQuery)
@blueprint.doc(requestBody=describe_upload_body(file={"type": "array", "items": FILE}))
@describe_job_responses(blueprint, "replays")
def import_replays(query: WaitQuery, name: str) -> Response:
    """Import StarCraft II replays, or zips of them"""
    manifest = _check_append_target(name)
    filenames, sources = zip(*get_uploaded_files("file")["file"], strict=True)
    upload_id = secrets.token_hex(8)
    with store_upload_files(upload_id, list(sources)) as paths:
        files = expand_uploads((path, partial(store.files.open_file, path)) for path in paths)
        spec = Upload(dataset=name, files=len(files), upload=upload_id)
        version = manifest.version if manifest else ""
        with accept_upload(name, compute_job_id("replays", version, spec)):
            started = start_job(
                "replays", version, spec, lambda: {"upload": upload_id, "files": filenames}
            )
    return create_job_response(*started, query.wait)


@blueprint.get("/players")
@blueprint.parse_query(SearchQuery)
@blueprint.describe_response(200, create_page_type("players", PlayerStanding))
def list_players(query: SearchQuery, name: str) -> Response:
    """List players, those with most games first"""
    games = store.datasets.load_games(store.datasets.get_manifest(name))
    page, total = list_player_standings(games, query.offset, query.limit, query.search or "")
    return create_page_response("players", page, total, query.offset, query.limit)


@blueprint.get("/teams")
@blueprint.parse_query(SearchQuery)
@blueprint.describe_response(200, create_page_type("teams", TeamStanding))
def list_teams(query: SearchQuery, name: str) -> Response:
    """List teams, those with most games first"""
    games = store.datasets.load_games(store.datasets.get_manifest(name))
    page, total = list_team_standings(games, query.offset, query.limit, query.search or "")
    return create_page_response("teams", page, total, query.offset, query.limit)


@blueprint.get("/aliases/preview")
@blueprint.parse_query(MergeQuery)
@blueprint.describe_response(200, MergePreview)
def preview_merge(query: MergeQuery, name: str) -> Response:
    """Show the accounts and games that merging a name into a player would move"""
    games = store.datasets.load_games(store.datasets.get_manifest(name))
    return create_json_response(preview_player_merge(games, query))


@blueprint.put("/aliases")
@mark_write_access
@blueprint.parse_query()
@blueprint.doc(requestBody=ALIASES_BODY)
@blueprint.describe_response(200, Summary)
def put_aliases(name: str) -> Response:
    """Say which values of an attribute are one"""
    with translate_validation_errors():
        aliases = ALIASES.deserialize(read_json())
    with serialize_change(name):
        return create_json_response(
            build_summary(DatasetWriter(store.datasets, name).set_aliases(lambda old: aliases))
        )


@blueprint.patch("/aliases")
@mark_write_access
@blueprint.parse_query()
@blueprint.doc(requestBody=ALIAS_CHANGES_BODY)
@blueprint.describe_response(200, Summary)
def patch_aliases(name: str) -> Response:
    """Add to the aliases, or remove some with null"""
    with translate_validation_errors():
        change = partial(apply_alias_changes, changes=ALIAS_CHANGES.deserialize(read_json()))
    with serialize_change(name):
        return create_json_response(
            build_summary(DatasetWriter(store.datasets, name).set_aliases(change))
        )
