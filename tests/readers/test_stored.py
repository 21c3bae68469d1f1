"""Bytes as users have them in Redis. They must open in every later version."""

import numpy as np
import pytest

import mining
from mining import Sequences
from mining.model.patterns import pack_chunk, unpack_chunk
from mining.runtime.native import PatternArrays
from mining.schema import packing
from tests.reading import parse_upload
from worker.storage.migrations.format_1_games import decode_format_1_games, upgrade_games

GAMES = (
    (
        b'+\x01\x00\x00{"format":1,"meta":{"sided":true,"ids":["1"],"columns":{"player":["","A","B"]},'
        b'"actions":["","action\\ta","level\\tb"],"left_out":{}},"arrays":[["digests","<i8",1],'
        b'["decided","|u1",1],["column player","|u1",2],["events","|u1",1],["side","|u1",2],'
        b'["action","|u1",2],["time","<f8",2],["value","<f8",2]]}'
    )
    + b"#\n\x83m+\x87\xee\x0f"
    + bytes.fromhex(
        "0101020200010102 000000000000f83f 0000000000004440 000000000000f87f 0000000000001c40"
    )
)
SEQUENCES = (
    b'\x93\x00\x00\x00{"format":1,"meta":{"names":["a+","a-","b+","b-"],"sided":true},"arrays":['
    b'["runs","|u1",1],["item","|u1",2],["first","|u1",2],["repeats","|u1",2]]}'
    b"\x02\x00\x03\x01\x03\x01\x00"
)


def test_stored_games_open_and_are_known_when_sent_again():
    games = upgrade_games(decode_format_1_games(GAMES))
    encoded = mining.encode(
        games, encoding={"kinds": ["action", "level"], "bins": [5], "window": 30}
    )
    assert encoded.get_steps(0) == [(1, ["a@1+"]), (2, ["b=2-"])]
    again = parse_upload(b"game,player,result,time,action,value\n1,A,win,1.5,a,\n1,B,loss,40,b,7\n")
    assert not len(games.find_new_games(again))


def test_stored_sequences_open():
    assert Sequences.from_bytes(SEQUENCES).get_steps(0) == [(1, ["a+"]), (2, ["a+"]), (3, ["b-"])]


def test_a_chunk_comes_back_whole_or_is_damage():
    rng = np.random.default_rng(0)
    lengths = np.repeat([1, 3, 70], 5)
    offsets = np.append(0, lengths.cumsum())
    tokens = rng.choice([0, 63, 64, 8191, 8192, 2**31 - 1, 2**31, 2**32 - 1], offsets[-1])
    tokens[offsets[:-1]] &= 2**31 - 1
    tokens[-70:] = tokens[-140:-70]
    counts = np.sort(rng.choice([1, 1, 127, 128, 2**32 - 1], (15, 3)))[:, ::-1]
    chunk = PatternArrays(counts.astype(np.uint32, "C"), offsets, tokens.astype(np.uint32))
    packed = pack_chunk(chunk)
    assert all(map(np.array_equal, unpack_chunk(packed), chunk, strict=True))
    impossible = pack_chunk(chunk._replace(counts=chunk.counts[:, ::-1].copy()))
    for damaged in (*(packed[:end] for end in range(len(packed))), packed + b"\0", impossible):
        with pytest.raises(packing.DamagedData):
            unpack_chunk(damaged)


READERS = {GAMES: decode_format_1_games, SEQUENCES: Sequences.from_bytes}


@pytest.mark.parametrize("stored", READERS, ids=["games", "sequences"])
def test_an_array_that_is_missing_or_too_long_is_damage(stored):
    meta, arrays = packing.unpack_arrays(stored)
    arrays.pop("digests", None)  # They are computed afresh.
    for name, array in arrays.items():
        others = {key: arrays[key] for key in arrays if key != name}
        for damaged in (others, others | {name: np.tile(array, 2)}):
            with pytest.raises(packing.DamagedData):
                READERS[stored](packing.pack_arrays(meta, damaged))


@pytest.mark.parametrize(
    ("stored", "name", "values"),
    [
        (SEQUENCES, "item", [0, 4]),
        (SEQUENCES, "item", [0, 0]),  # two runs of one item that touch
        (SEQUENCES, "first", [3, 1]),
        (GAMES, "action", [1, 3]),
        (GAMES, "side", [0, 2]),
        (GAMES, "time", [1.5, np.nan]),
    ],
    ids=lambda value: "" if isinstance(value, bytes) else str(value),
)
def test_an_impossible_value_is_damage(stored, name, values):
    meta, arrays = packing.unpack_arrays(stored)
    with pytest.raises(packing.DamagedData):
        READERS[stored](packing.pack_arrays(meta, arrays | {name: np.array(values)}))
