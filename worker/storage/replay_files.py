"""Replays as they were sent: a directory for each import, with an index of their checksums."""

from collections.abc import Callable, Iterator, Mapping
from functools import partial

from mining.model.games.table import REPLAY, Games
from mining.schema.serialization import decode_json, serialize
from worker.storage.checksums import FileChecksum, compute_checksum
from worker.storage.dataset_files import DatasetFiles
from worker.storage.manifests import Manifest


def get_replay_path(directory: str, game_id: str) -> str:
    """Return the path of a game's replay, relative to its dataset's directory."""
    return f"replays/{directory}/{game_id}.SC2Replay"


def get_index_path(directory: str) -> str:
    """Return the path of the checksum index of the replay `directory`."""
    return f"replays/{directory}/checksums.json"


def write_replays(
    files: DatasetFiles,
    directory: str,
    sources: Mapping[str, Callable[[], bytes]],
    on_progress: Callable[[], None],
) -> FileChecksum:
    """Store `sources`, keyed by game id, and their index. Return the index's checksum."""
    checksums: dict[str, FileChecksum] = {}

    def read_source(game_id: str) -> bytes:
        data = sources[game_id]()
        checksums[game_id] = compute_checksum(data)
        return data

    files.files.write_files(
        {
            f"{files.directory}/{get_replay_path(directory, game_id)}": partial(
                read_source, game_id
            )
            for game_id in sources
        },
        on_progress,
    )
    return write_index(files, directory, checksums)


def write_index(
    files: DatasetFiles, directory: str, checksums: dict[str, FileChecksum]
) -> FileChecksum:
    """Store the index of the replay `directory`: `checksums` by game id. Return its checksum."""
    return files.write_file(get_index_path(directory), serialize(dict(sorted(checksums.items()))))


def read_index(files: DatasetFiles, manifest: Manifest, directory: str) -> dict[str, FileChecksum]:
    """Return the checksums of the replays in `directory`, by game id. Format 2 has none."""
    if not (checksum := manifest.replay_indexes.get(directory)):
        return {}
    index = decode_json(files.read_file(get_index_path(directory), checksum))
    return {game_id: FileChecksum(**fields) for game_id, fields in index.items()}


def iter_replays(games: Games) -> Iterator[tuple[str, str]]:
    """Yield the directory and game id of each stored replay."""
    for index in range(len(games)) if REPLAY in games.columns else ():
        if replay := games.get_replay_file(index):
            yield replay.prefix, games.ids[index]
