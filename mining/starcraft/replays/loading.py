"""Adapters that make sc2reader decode only what an import uses."""

import hashlib
import io
import logging
import struct
import zlib
from collections import defaultdict
from types import SimpleNamespace
from typing import Any, ClassVar

import mpyq
import sc2reader
from sc2reader.decoders import BitPackedDecoder
from sc2reader.events.game import HijackReplayGameEvent

from mining import _engine

_COMMANDS_FILE = "replay.game.events"
# Part of every account's id. Hardly any command but a takeover contains one.
_ACCOUNT_MARKER = b"-S2-"
_MPQ_BZIP2_PREFIX = b"\x10"
_USER_ID_BITS, _EVENT_TYPE_BITS = 5, 7
# sc2reader identifies the expansion by this dependency. Offline games are all Legacy of the Void.
_VOID_DEPENDENCY = SimpleNamespace(
    server="", hash=hashlib.sha256(b"Standard Data: Void.SC2Mod").hexdigest()
)
_DECOMPRESSION_ERRORS = OSError, ValueError, zlib.error
# What sc2reader's decoder raises for a stream that it does not understand.
_DECODING_ERRORS = (
    LookupError,  # An unknown event type or enum value.
    ValueError,  # Invalid text.
    EOFError,  # This and the next two: a read past the end.
    TypeError,
    struct.error,
    AttributeError,  # The decoders of some rare events call a method that does not exist.
)


class _Replay(sc2reader.resources.Replay):
    """Also loads the replays of offline games, such as those of bot ladders."""

    def load_details(self) -> None:
        """Load the map and date. An offline game has no cache handles, and so no map hash."""
        # The default logger is named after this module, and would warn on the user's terminal.
        self.logger = logging.getLogger("sc2reader")
        details = self.raw_data.get("replay.details") or self.raw_data["replay.details.backup"]
        if is_offline := not details["cache_handles"]:
            details["cache_handles"] = [_VOID_DEPENDENCY]
        super().load_details()
        if is_offline:
            self.map_hash = ""


class _LobbyReplay(_Replay):
    """Decodes no lobby attributes, and no backup file whose original is present."""

    _readers: ClassVar[dict[str, list[Any]]] = defaultdict(list)

    def register_default_readers(self) -> None:
        """Share the readers among replays: they are stateless, and take a millisecond to create."""
        self.registered_readers = self._readers
        if not self._readers:
            super().register_default_readers()

    def _read_data(self, name: str, reader: Any) -> None:
        """Decode the archive's file `name` into `raw_data`, unless an import does not need it."""
        original_name = name.removesuffix(".backup")
        if name == "replay.attributes.events":
            self.raw_data[name] = []  # Without the key, sc2reader lists no players.
        elif name == original_name or not _find_block(self.archive, original_name):
            super()._read_data(name, reader)


def load_players(data: bytes) -> Any:
    """Return sc2reader's replay for `data`, with its details and players but no events."""
    replay = _LobbyReplay(io.BytesIO(data), load_level=1, engine=None, debug=False)
    replay.load_players()
    return replay


def load_commands(data: bytes) -> Any:
    """Return sc2reader's replay for `data`, with every command decoded."""
    return _Replay(
        io.BytesIO(data), load_level=4, engine=None, do_tracker_events=False, debug=False
    )


def read_takeovers(replay: Any) -> list[Any]:
    """Return the events that record that `replay`'s game was resumed, and by whom.

    They are among the commands, whose format a new patch may change. So missing or undecodable
    commands give no takeovers, and the game is still imported from its tracker events.
    """
    if replay.game_events:
        return [event for event in replay.game_events if type(event) is HijackReplayGameEvent]
    if not _can_contain_account(replay.archive):
        return []
    try:
        data = replay.archive.read_file(_COMMANDS_FILE)
    except _DECOMPRESSION_ERRORS:
        return []
    event_types = replay._get_reader(_COMMANDS_FILE).EVENT_DISPATCH
    try:
        return _decode_takeovers(data, event_types)
    except _DECODING_ERRORS:
        return []


def _find_block(archive: mpyq.MPQArchive, name: str) -> Any:
    """Return the block table entry of the file `name`, or None if it is missing or empty."""
    entry = archive.get_hash_table_entry(name)
    block = entry and archive.block_table[entry.block_table_index]
    return block if block and block.flags & mpyq.MPQ_FILE_EXISTS and block.archived_size else None


def _can_contain_account(archive: mpyq.MPQArchive) -> bool:
    """Return False if the commands certainly contain no account id, without decompressing them.

    Decompression would take longer than all the rest of an import.
    """
    if not (block := _find_block(archive, _COMMANDS_FILE)):
        return False
    archive.file.seek(archive.header["offset"] + block.offset)
    compressed = archive.file.read(block.archived_size)
    if not compressed.startswith(_MPQ_BZIP2_PREFIX):
        return True
    return _engine.bzip2_may_hold(compressed.removeprefix(_MPQ_BZIP2_PREFIX), _ACCOUNT_MARKER)


def _decode_takeovers(data: bytes, event_types: dict[int, Any]) -> list[Any]:
    """Return the takeover events in the command stream `data`, using sc2reader's `event_types`.

    Commands have no length prefix, so each one is decoded, but only up to the last account id.
    """
    bits, end = BitPackedDecoder(data), data.rfind(_ACCOUNT_MARKER)
    loop, takeovers = 0, []
    while bits.tell() < end:
        loop += bits.read_frames()
        user_id = bits.read_bits(_USER_ID_BITS)
        event_class, decode = event_types[bits.read_bits(_EVENT_TYPE_BITS)]
        fields = decode(bits)
        if event_class is HijackReplayGameEvent:
            takeovers.append(event_class(loop, user_id, fields))
        bits.byte_align()
    return takeovers
