"""Reading in batches gives what reading at once does, wherever they are cut."""

import gzip
import io
import random

import pandas as pd
import pytest

from mining.io.readers import ReadOptions, parse_dataset, read_batches
from mining.model.games.table import InMemoryGames
from mining.runtime import limits
from mining.runtime.errors import InvalidData, TooLarge
from mining.runtime.limits import Budget
from tests.readers.fuzz import zip_of

HEADER = "game,player,side,result,time,action,date,rating,"
GAMES = 40
# Of a game's number and a turn. Most show how they are written only in one game.
TIMES = [
    lambda game, turn: f"{turn + 1}",
    lambda game, turn: f"{turn + 1 if game < 9 else turn * 7}",
    lambda game, turn: f"{turn + 1}{'.5' * (game == 30)}",
    lambda game, turn: '"7,5"' if game == 30 else f"{turn + 1}.200",
    lambda game, turn: f"{turn}:00:{'30' if game == 30 else '00'}",
    lambda game, turn: f"{1_700_000_000 * (game != 30) + turn}",
    lambda game, turn: f"{1_700_000_000_000 + turn * 500}",
    lambda game, turn: f"{13 if game == 30 else 1}/02/2024 10:0{turn}",
]
DATES = [
    lambda game: "2024-01-02",
    lambda game: "25/03/2024" if game == 31 else f"0{game % 9 + 1}/03/2024",
    lambda game: "03/25/2024" if game == 2 else f"0{game % 9 + 1}/03/2024",
]
RATINGS = [
    lambda game: f"{1500 + game}",
    lambda game: "unrated" if game > 15 else f"{1500 + game}",
    lambda game: '"1,500.5"' if game == 33 else '"1,200"',
]
RESULTS = [
    lambda game, side: ["win", "loss"][(game + side) % 2],
    lambda game, side: ["1", "-1"][side] if game == 35 else ["1", "0"][side] if game % 2 else "0",
    lambda game, side: ["1-0", "0-1", "1/2-1/2"][game % 3],
    lambda game, side: ["1-0", "0-1"][(side + game) % 2 if game > 5 else 0],
    lambda game, side: "draw" if game < 20 else f"p{game % 7}",
]


@pytest.fixture(autouse=True)
def tiny_batches(monkeypatch):
    monkeypatch.setattr(limits, "BATCH_BYTES", 8000)


def generate_log_lines(seed):
    rng = random.Random(seed)
    time, date, result = (styles[seed % len(styles)] for styles in (TIMES, DATES, RESULTS))
    rating = rng.choice(RATINGS)
    actions = ["a", "é", '"b,c"', ' "d ""e"""', '5" gun']
    rows = [
        f"g{game},p{(game + side) % 7},{['white', 'black'][side]},{result(game, side)},"
        f"{time(game, turn)},{rng.choice(actions)},{date(game)},{rating(game)},"
        + rng.choice(["", '"a\nnote"'])
        for game in range(GAMES)
        for turn in range(6)
        for side in [turn % 2]
    ]
    if rng.random() < 0.5:
        rng.shuffle(rows)
    for filler in rng.sample(["", ",,,,,,,,", HEADER], rng.randrange(3)):
        rows.insert(rng.randrange(len(rows)), filler)
    return [HEADER, *rows]


def join_lines(lines, end="\n"):
    return end.join(lines).encode()


def read_all_batches(data, budget=None, **options):
    file = io.BytesIO(data)
    return list(read_batches(file, None, ReadOptions(**options), None, budget or Budget()))


def summarize_result(read_dataset):
    try:
        batches = read_dataset()
    except InvalidData as error:
        return error.detail
    games = InMemoryGames.concatenate(batches, {})
    assert len(games) == sum(map(len, batches))
    digests = sorted(zip(games.digests.tolist(), games.drawn.tolist(), strict=True))
    return digests, sorted(games.ids), games.left_out, {batch.time_unit for batch in batches}


def assert_batches_match_whole(data, **options):
    actual = summarize_result(lambda: read_all_batches(data, **options))
    assert actual == summarize_result(lambda: [parse_dataset(data, None, ReadOptions(**options))])
    return actual


@pytest.mark.parametrize("seed", range(40))
def test_every_style_is_that_of_the_whole_file(seed):
    actual = assert_batches_match_whole(
        join_lines(generate_log_lines(seed), ["\n", "\r\n", "\r"][seed // 14])
    )
    # With a decimal comma in the times, 1,500.5 is no rating.
    assert isinstance(actual, tuple) or seed % 5 or seed % 8 == 3


def convert_to_parquet(data):
    return pd.read_csv(io.BytesIO(data), skipinitialspace=True).to_parquet(row_group_size=70)


FORMS = {
    "gzip": gzip.compress,
    "utf-16": lambda data: data.decode().encode("utf-16"),
    "parquet": convert_to_parquet,
    "gzipped parquet": lambda data: gzip.compress(convert_to_parquet(data)),
    "zip": lambda data: zip_of({"a.csv": data, "b.csv.gz": gzip.compress(data)}),
}


@pytest.mark.parametrize("seed", [0, 15])
@pytest.mark.parametrize("form", FORMS)
def test_every_form_is_streamed_with_rising_progress(form, seed):
    data, progress_values = FORMS[form](join_lines(generate_log_lines(seed))), []
    assert len(assert_batches_match_whole(data)[1]) == GAMES
    batches = read_all_batches(data, Budget(on_progress=progress_values.append))
    assert len(batches) > 2 and len(set(progress_values)) > 10 and progress_values[-1] == 1
    assert progress_values == pytest.approx(sorted(progress_values))


def test_games_keep_the_order_of_their_first_rows():
    rows = [f"g{game},a" for game in range(200)] * 3
    random.Random(0).shuffle(rows)
    ids = [id for batch in read_all_batches(join_lines(["game,action", *rows])) for id in batch.ids]
    assert ids == list(dict.fromkeys(row[:-2] for row in rows))


@pytest.mark.parametrize("seed", [0, 15])
@pytest.mark.parametrize(
    "row",
    [
        "g3,p3,white,win,soon,a,,,",
        "g3,p3,white,maybe,1,a,,,",
        "g3,p3,white,win,1,a,01/02/2024,,",
        ",p3,white,win,1,a,,,",
        "g3,p3",
        'g3,p3,white,win,1,"a" b,,,',
    ],
)
def test_a_fault_has_its_true_line(row, seed):
    lines = generate_log_lines(seed)
    lines.insert(random.Random(seed).randrange(100, 240), row)
    assert assert_batches_match_whole(join_lines(lines)).startswith("Line ")


def test_a_wrong_charset_has_its_true_line(monkeypatch):
    monkeypatch.setattr("mining.io.readers.reader._HEAD_BYTES", 100)
    data = join_lines(["game,action", *["g,a"] * 500]) + b"\ng,\xe9"
    assert assert_batches_match_whole(data).startswith("Line 502: ")
    assert assert_batches_match_whole(data, charset="cp1252")[1] == ["g"]


@pytest.mark.parametrize("invalid_count", [90, 110])
def test_left_out_games_are_weighed_against_the_whole_file(invalid_count):
    rows = [
        f"g{game},{player},{'win' if player == 'a' or game < invalid_count else 'loss'},x"
        for game in range(200)
        for player in "ab"
    ]
    actual = assert_batches_match_whole(join_lines(["game,player,result,action", *rows]))
    assert len(actual[2]) == 90 if invalid_count == 90 else actual.startswith("110 of 200 games")


@pytest.mark.parametrize(("ids", "game_count"), [({}, 100), ({"game": "id"}, 50)])
def test_equal_rows_are_merged_only_by_id(ids, game_count):
    rows = [f"{game},a{game},b,{game % 2}-{1 - game % 2},e4 e5 m{game}" for game in range(50)] * 2
    sides = {"white": {"player": "w"}, "black": {"player": "b"}}
    data = join_lines(["id,w,b,result,moves", *rows])
    columns = {"moves": "moves", "sides": sides, **ids}
    assert len(assert_batches_match_whole(data, columns=columns)[1]) == game_count


def test_a_game_too_large_for_a_batch_is_refused(monkeypatch):
    monkeypatch.setattr(limits, "MAX_GAME_ROWS", 400)
    with pytest.raises(TooLarge, match="'g' has more than 400 rows"):
        read_all_batches(join_lines(["game,action", *["g,a"] * 500]))
