"""Discovery of replays in uploads and directories, and the choice among files of one game."""

import io
import zipfile
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import partial
from pathlib import Path
from typing import IO, Any

import numpy as np

from mining.model.games.table import Games, InMemoryGames
from mining.runtime import limits
from mining.runtime.errors import StratmineError, TooLarge
from mining.schema.records import declare_field, record
from mining.starcraft.replays.rows import EventRows

SUFFIX = ".sc2replay"
ZIP_PREFIX = b"PK"
_ZIP_ENCRYPTED_FLAG = 1
# The value of the attribute `resumed` if someone other than the original players took over.
BY_OTHERS = "by others"
# Two players who save one game leave it within this time of each other.
_SAME_ENDING_SECONDS = 60
# After a disconnection, players rewind a little, and finish the game in the same session.
_MAX_REWIND_SECONDS = 120
_MAX_SESSION_GAP = timedelta(hours=2)


@record
class Skipped:
    file: str
    reason: str


@record
class Replaced:
    game: str
    file: str


@record
class ImportResult:
    added: int = declare_field("With those that replaced a game.")
    replaced: list[Replaced]
    skipped: list[Skipped]


Opener = Callable[[], IO[bytes]]


@dataclass
class File:
    """A possible replay, whose content is read on demand."""

    name: str
    size: int
    read: Callable[[], bytes]


@dataclass
class Replay:
    """One parsed replay."""

    id: str
    sides: list[dict[str, str]]  # Each side's attributes, the winner's first.
    events: EventRows


@dataclass
class Batch:
    """The games parsed from a list of files."""

    games: InMemoryGames
    files: dict[str, File]  # By game id.
    skipped: list[Skipped]


def expand_uploads(uploads: Iterable[tuple[str, Opener]]) -> list[File]:
    """List the files in `uploads`, given as (name, opener), with each zip replaced by its members.

    It reads only each zip's directory. The sizes there are reliable, since zipfile enforces them.
    """
    files, uploaded_bytes = [], 0
    for name, open_file in uploads:
        with open_file() as file:
            is_zip, size = file.read(len(ZIP_PREFIX)) == ZIP_PREFIX, file.seek(0, io.SEEK_END)
        uploaded_bytes += size
        try:
            archive = zipfile.ZipFile(open_file()) if is_zip else None
        except StratmineError:  # The storage failed; the zip may be intact.
            raise
        except Exception:  # zipfile raises many types for a damaged directory.
            archive = None
        if archive is None:
            files.append(File(name, size, partial(_read_file, open_file)))
            continue
        files += [
            File(member.filename, member.file_size, partial(_read_zip_member, archive, member))
            for member in archive.infolist()
            if not member.filename.endswith("/") and not member.filename.startswith("__MACOSX/")
        ]
    if sum(file.size for file in files) > limits.compute_unpacked_limit(uploaded_bytes):
        raise TooLarge(limits.UNPACKED_LIMIT_MESSAGE)
    return files


def _read_zip_member(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> bytes:
    if member.flag_bits & _ZIP_ENCRYPTED_FLAG:  # zipfile's message for this has a ZipInfo's repr.
        raise ValueError("it is encrypted")
    return archive.read(member)


def _read_file(open_file: Opener) -> bytes:
    with open_file() as file:
        return file.read()


def list_directory_files(directory: Path) -> list[File]:
    """List the replays under `directory`, recursively, and then the members of its zips."""
    paths = sorted(path for path in directory.rglob("*") if path.is_file())
    files = [
        File(str(path.relative_to(directory)), path.stat().st_size, path.read_bytes)
        for path in paths
        if path.suffix.lower() == SUFFIX
    ]
    zips: list[Any] = [(p.name, partial(p.open, "rb")) for p in paths if p.suffix.lower() == ".zip"]
    return files + expand_uploads(zips)


@dataclass(frozen=True)
class Ending:
    """The attributes that distinguish several replay files of one game."""

    winner: str  # An account.
    seconds: int
    saved: datetime
    resumed: str  # Also empty in a game that was stored before this was recorded.

    @classmethod
    def from_attributes(cls, winner: dict[str, str]) -> Ending:
        """Create the ending from the attributes of the `winner`'s side."""
        saved = datetime.fromisoformat(winner["date"]) if winner["date"] else datetime.min
        return cls(winner["account"], int(winner["duration"] or 0), saved, winner["resumed"])

    def should_replace(self, old: Ending) -> bool:
        """Return whether this ending, rather than `old`, is the game's real one.

        The earliest is real, unless its players resumed the game. Any other is practice.
        """
        if (self.resumed == BY_OTHERS) != (old.resumed == BY_OTHERS):
            return old.resumed == BY_OTHERS
        if self.is_same_as(old):
            return False
        if self.resumed and self._can_continue(old):
            return True
        return self.saved < old.saved and not old._can_continue(self)

    def explain_rejection(self, kept: Ending, location: str) -> str:
        """Return why this file is skipped in favor of `kept`, which is in `location`."""
        if self.is_same_as(kept):
            return f"It is the same game as {location}."
        if self.resumed != BY_OTHERS and kept._can_continue(self):
            return f"The game was resumed, and its end is in {location}."
        if self.resumed:
            return f"It is practice, resumed from a replay. The real game is in {location}."
        return f"It is another ending of the game in {location}."

    def is_same_as(self, other: Ending) -> bool:
        """Return whether `other` has the same winner, and nearly the same length and date."""
        return (
            self.winner == other.winner
            and abs(self.seconds - other.seconds) <= _SAME_ENDING_SECONDS
            and abs(self.saved - other.saved) <= _MAX_SESSION_GAP
        )

    def _can_continue(self, aborted: Ending) -> bool:
        """Return whether this file can be the same players' continuation of `aborted`."""
        if self.resumed == BY_OTHERS or (not self.resumed and self.saved < aborted.saved):
            return False
        rewinds = [abs(aborted.seconds - int(second)) for second in self.resumed.split()]
        return (
            self.seconds > aborted.seconds
            and abs(self.saved - aborted.saved) <= _MAX_SESSION_GAP
            and min(rewinds, default=0) <= _MAX_REWIND_SECONDS
        )


def _get_ending(games: Games, game_index: int) -> Ending:
    """Return the ending of the game at `game_index`, from its winner's stored attributes."""
    attributes = {}
    for name in ("account", "duration", "date", "resumed"):
        column = games.columns.get(name)
        attributes[name] = column.values[column.codes[game_index, 0]] if column else ""
    return Ending.from_attributes(attributes)


def select_new_games(stored: Games | None, batch: Batch) -> tuple[InMemoryGames, ImportResult]:
    """Return the games of `batch` that `stored` lacks or that replace one, and the report."""
    if stored is None:
        stored_indices = np.full(len(batch.games), -1)
    else:
        stored.check_same_kind(batch.games)
        stored_indices = stored.find_indices(batch.games.ids)
    kept_indices, replaced, skipped = [], [], list(batch.skipped)
    for index, id in enumerate(batch.games.ids):
        if stored is None or stored_indices[index] < 0:
            kept_indices.append(index)
            continue
        filename = batch.files[id].name
        new, old = _get_ending(batch.games, index), _get_ending(stored, stored_indices[index])
        if new.should_replace(old):
            kept_indices.append(index)
            replaced.append(Replaced(game=id, file=filename))
        elif new.is_same_as(old):
            skipped.append(Skipped(file=filename, reason="The dataset already has this game."))
        else:
            skipped.append(Skipped(file=filename, reason=new.explain_rejection(old, "the dataset")))
    report = ImportResult(added=len(kept_indices), replaced=replaced, skipped=skipped)
    return batch.games.take(np.array(kept_indices, np.int64)), report
