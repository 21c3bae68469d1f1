"""Feeds damaged input to the readers: `python -m tests.readers.fuzz SECONDS [TARGET ...]`.

A user's file or a stored blob must be read, or refused with a message. Neither may take the engine
outside its memory, which the sanitizers would report.
"""

import bz2
import gzip
import io
import itertools
import random
import sys
import time
import zipfile
from contextlib import suppress
from functools import cache, partial
from queue import SimpleQueue
from types import SimpleNamespace

import openpyxl
import pyarrow as pa
from pyarrow import csv, parquet

import mining
from mining import _engine
from mining.io.export.patterns import Exporter
from mining.io.readers import ReadOptions
from mining.io.readers.reader import Source
from mining.io.readers.tables.containers import TableSet
from mining.model.alphabet import Alphabet
from mining.model.patterns import pack_chunk, unpack_chunk
from mining.starcraft.replays import pool
from mining.starcraft.replays.files import expand_uploads
from mining.starcraft.replays.tracker import read_tracker
from tests.readers.test_stored import GAMES
from tests.readers.tracker_streams import EVERY_KIND, UNUSUAL
from tests.reading import parse_upload
from worker.storage.migrations.format_1_games import decode_format_1_games

LOG = (
    b"game,player,faction,result,time,action,kind,value,date,rating\n"
    b"1,x,T,win,1:05,a,building,,2024-01-31,1500\n1,y,Z,loss,70.5,b,level,3,2024-01-31,\n"
    b'2,"x",T,L,3,a,,,31/01/2024,"1,5"\n2,y,Z,W,4,b,,7,31/01/2024,2\n'
)
GAME_ROWS = (
    b"W,B,B2,Elo,Pick,Result,Moves,Date\nx,y,z,1500,a,1-0,1. e4 e5 2. d4,2024.??.??\n"
    b'y,x,,,b,1/2-1/2,"e4 {best} c5",2024.01.31\n'
)
SIDES = {
    "white": {"player": "W", "rating": "Elo"},
    "black": {"player": ["B", "B2"], "action": "Pick"},
}
TEAMS = (
    b"game,team,color,player,winner,timestamp,action,rating\n1,N,red,x,N,2024-03-01 10:00,a,5\n"
    b"1,N,red,y,N,2024-03-01 10:01,b,7\n1,S,blue,z,N,,a,\n2,N,red,x,draw,2024-03-02 10:00,a,5\n"
)
JSON_GAME = (
    b'{"id":1,"meta":{"day":"2024-01-31","tags":[1,2]},"rate":0.5,"teams":[{"name":"x","won":true,'
    b'"bans":[{"hero":7}]},{"name":"y","won":false,"bans":[]}],"players":{"70":{"hero":"a"}}}\n'
)
JSON_JOINS = {
    "teams": {"side": "name", "result": "won"},
    "teams.bans": {"side": "teams.name", "ban": "hero"},
}
PGN = (
    b'[W "x"]\n[B "y"]\n[B2 "z"]\n[Elo "1500"]\n[Pick "a"]\n[Result "1-0"]\n\n'
    b"1. e4 {best} e5 (1... c5 $1) 2. O-O!? ; note\n1-0\n\n"
    b'[W "y"]\n[B "x"]\n[FEN "8/8/8/8/8/8/8/8 b - - 0 1"]\n[Result "*"]\n\n1... d5 *\n'
)
SPMF = b"@ITEM=1=a+\n@ITEM=2=a-\n<1> 1 2 -1 <5> 2 -1 -2\n# note\n1 -1 1 -1 2 -2\r\n-2\n"
NAMED = [
    b'sid eid size items\n1 10 2 tea "rye bread"\n1 20 1 jam\n2 5 0\n',
    b"<1> tea caf\xc3\xa9 -1 <4> jam -1 -2\njam -1 7 -2\n",
    b'e4+ c5- "N f3+"\n#tag @user\r\n\ne4+\n',
]
TOKENS = [
    *(
        b"-1",
        b"-2",
        b"<",
        b">",
        b" ",
        b"\n",
        b"\r",
        b",",
        b'"',
        b"[",
        b"]",
        b"{",
        b":",
        b"\0",
        b"\xff",
    ),
    *(b"9" * 18, b"2305843009213693951", b"1e308", b"nan", b"inf", b"null", b"\xe2\x82\xac", b"0"),
]


def mine_all_algorithms(data):
    budget = mining.Budget(threads=1, memory_bytes=2**26)
    for algorithm in ("prefixspan", "gospade"):
        list(mining.mine(data, top=5, max_items=3, max_span=4, algorithm=algorithm, budget=budget))
    list(mining.mine(data, top=5, max_items=3, budget=budget))


def create_file_reader(format, **options):
    options |= {"format": format} if format else {}

    def read_content(content):
        with suppress(mining.StratmineError):
            mine_all_algorithms(parse_upload(content, **options))
        with suppress(mining.StratmineError):
            mining.summary(parse_upload(content))

    return read_content


def build_json_samples():
    other = JSON_GAME.replace(b'"id":1', b'"id":2')
    wrappers = b'{"games":[%b,%b]}', b'{"g1":%b,"g2":%b}', b"%b%b"
    return [wrapper % (JSON_GAME, other) for wrapper in wrappers]


def read_json_pieces(content):
    """Arrow's JSON reader gets only the pieces after the first, so each line is a piece."""
    with suppress(mining.StratmineError), TableSet(32, mining.Budget()) as table_set:
        table_set.add_file(Source(io.BytesIO(content), None, ReadOptions()), mining.Budget())
        for _, iter_pieces, _ in table_set.list_tables():
            for piece in iter_pieces():
                piece.table.cells.validate(full=True)


def read_blob(content):
    with suppress(mining.StratmineError):
        mine_all_algorithms(mining.Sequences.from_bytes(content))
    with suppress(mining.StratmineError):
        mine_all_algorithms(decode_format_1_games(content))
    with suppress(mining.StratmineError):
        Exporter("csv", Alphabet(["a+", "a-"], True)).render_lines(unpack_chunk(content))


def build_stored_samples():
    chunk = pack_chunk(mining.mine(parse_upload(SPMF), top=9).arrays)
    return [parse_upload(SPMF).to_bytes(), GAMES, chunk]


def read_zip(content):
    """As an import does, up to the process that would read each replay."""
    readers = SimpleQueue()
    readers.put(SimpleNamespace(parse_replay=len))
    with suppress(mining.StratmineError):
        for file in expand_uploads([("upload.zip", partial(io.BytesIO, content))]):
            pool._read_file(file, readers)


def read_tracker_stream(content):
    try:
        tracker = read_tracker(content, build=26_000)
    except ValueError:
        return
    tracker.to_events()


def search_bzip2(content):
    may_hold = _engine.bzip2_may_hold(content, b"win")
    with suppress(OSError, EOFError):
        assert may_hold or b"win" not in bz2.BZ2Decompressor().decompress(content, 2**20)


def build_bzip2_samples():
    texts = LOG, SPMF, b"ab" * 5000, random.Random(0).randbytes(600) + b"win"
    return list(map(bz2.compress, texts))


def build_replay_zip(method):
    return zip_of(dict.fromkeys(("a.SC2Replay", "été/b.SC2Replay"), LOG), method)


def build_parquet_samples():
    samples = []
    for text, compression in itertools.product((LOG, TEAMS), ("none", "snappy")):
        parquet.write_table(
            csv.read_csv(pa.py_buffer(text)), file := io.BytesIO(), compression=compression
        )
        samples.append(file.getvalue())
    return samples


def zip_of(members, method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        for name, content in members.items():
            archive.writestr(zipfile.ZipInfo(name), content, method)
    return file.getvalue()


@cache
def build_workbook_members():
    book = openpyxl.Workbook()
    for line in TEAMS.decode().splitlines():
        book.active.append([int(cell) if cell.isdigit() else cell for cell in line.split(",")])
    book.save(file := io.BytesIO())
    archive = zipfile.ZipFile(file)
    return {name: archive.read(name) for name in archive.namelist()}


def read_sheet(content):
    """Damage to the workbook's own bytes seldom gets past its checksums."""
    create_file_reader("xlsx")(
        zip_of(build_workbook_members() | {SHEET: content}, zipfile.ZIP_STORED)
    )


def build_table_zips():
    members = {"a.csv": LOG, "b/c.csv.gz": gzip.compress(LOG, mtime=0)}
    return [zip_of(members, method) for method in ZIP_METHODS]


def build_gzip_samples():
    log, spmf = (gzip.compress(text, mtime=0) for text in (LOG, SPMF))
    return [log, spmf, spmf + spmf, gzip.compress(SPMF, 0, mtime=0)]


SHEET = "xl/worksheets/sheet1.xml"
ZIP_METHODS = zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED, zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA
TARGETS = {
    "spmf": (create_file_reader("spmf"), lambda: [SPMF, SPMF[22:]]),
    "cspade": (create_file_reader("cspade"), lambda: [b"1 1 2 7 8\n1 2 1 7\n2 9 0\n2 10 1 8\n"]),
    "names": (create_file_reader(None), lambda: NAMED),
    "lines": (create_file_reader("lines"), lambda: [b"7 3 9 4\n# note\n2 07\r\n", NAMED[-1]]),
    "json": (
        create_file_reader("json"),
        lambda: [b'{"sequences": [[1, ["a"]]]}', b'[{"time": 3, "items": ["a"]}]\n["b"]'],
    ),
    "json-table": (
        create_file_reader("json", columns={"game": "id", "join": JSON_JOINS}),
        build_json_samples,
    ),
    "json-lines": (
        read_json_pieces,
        lambda: [(JSON_GAME.partition(b',"players"')[0] + b"}\n") * 3],
    ),
    "pgn": (create_file_reader("pgn", columns={"moves": "Moves", "sides": SIDES}), lambda: [PGN]),
    "csv": (create_file_reader("csv"), lambda: [LOG, TEAMS]),
    "game-rows": (
        create_file_reader("csv", columns={"moves": "Moves", "sides": SIDES}),
        lambda: [GAME_ROWS],
    ),
    "parquet": (create_file_reader("parquet"), build_parquet_samples),
    "xlsx": (create_file_reader("xlsx"), lambda: [zip_of(build_workbook_members())]),
    "sheet": (read_sheet, lambda: [build_workbook_members()[SHEET]]),
    "table-zip": (create_file_reader("zip"), build_table_zips),
    "gzip": (create_file_reader(None), build_gzip_samples),
    "zip": (read_zip, lambda: list(map(build_replay_zip, ZIP_METHODS))),
    "tracker": (read_tracker_stream, lambda: [EVERY_KIND, UNUSUAL, UNUSUAL + EVERY_KIND]),
    "bzip2": (search_bzip2, build_bzip2_samples),
    "blob": (read_blob, build_stored_samples),
}


def mutate_sample(rng, sample):
    content = bytearray(sample)
    for _ in range(rng.choice([1, 1, 2, 5])):
        offset, source = rng.randrange(len(content) + 1), rng.randrange(len(sample))
        new, old_length = rng.choice(
            [
                (rng.randbytes(1), 1),
                (rng.choice(TOKENS), rng.randrange(3)),
                (sample[source : source + rng.randrange(30)], 0),
                (b"", rng.choice([1, 4, 1000])),
            ]
        )
        content[offset : offset + old_length] = new
    return bytes(content)


def fuzz_target(target, should_continue, seed=0):
    read_content, make_samples = TARGETS[target]
    rng, samples = random.Random(seed), make_samples()
    for count in itertools.takewhile(should_continue, itertools.count(1)):
        content = mutate_sample(rng, rng.choice(samples))
        try:
            read_content(content)
        except Exception as error:
            raise AssertionError(f"{target} input {count}: {content!r}") from error
    return count


if __name__ == "__main__":
    for name in sys.argv[2:] or TARGETS:
        end = time.monotonic() + float(sys.argv[1])
        inputs = fuzz_target(name, lambda count, end=end: time.monotonic() < end, seed=time.time())
        print(f"{name}: {inputs:,} inputs", flush=True)
