"""File uploads in the browser: dataset names, reports and reading options."""

import gzip
import io
import re
import zipfile

import pytest
from playwright.sync_api import expect
from pyarrow import csv, parquet

from tests.page.page_object import build_event_log

TWO_WINNER_ROWS = b"x,A,win,1,Mine\nx,B,win,1,Pit\n"


def get_sequence_count(api, name):
    """Return the number of sequences in the dataset `name`, or None if it does not exist."""
    return api.get(f"/v1/datasets/{name}").json().get("sequences")


def test_each_table_becomes_a_dataset_named_after_its_file(user, page, name):
    table, archive = io.BytesIO(), io.BytesIO()
    parquet.write_table(csv.read_csv(io.BytesIO(build_event_log("a"))), table)
    with zipfile.ZipFile(archive, "w") as file:
        file.writestr("spring.csv", build_event_log("a", "b"))
    files = {
        f"{name}-5.0.11.csv.gz": gzip.compress(build_event_log("a")),
        f"{name}.parquet": table.getvalue(),
        f"{name}-2.zip": archive.getvalue(),
    }
    user.open_view()
    user.upload_files(files)
    user.expect_reports(f"1 game to {name}-5.0.11.", f"1 game to {name}.", f"2 games to {name}-2.")
    expect(page.locator(".reports > li").first).to_be_in_viewport()
    user.upload_files(
        {f"{title}.csv": build_event_log(title) for title in ("春季", "秋季", "Кубок 1", "Лига 1")}
    )
    user.expect_reports(*["Added 1 game"] * 4)
    assert len(set(page.locator(".reports a").all_inner_texts())) == 4


def test_upload_reports_persist_across_a_reload(user, page, api, name):
    user.open_view()
    page.get_by_label("Dataset name").fill(name)
    invalid_log = build_event_log("b") + b"b,Ann,win,soon,Scout\n"
    user.upload_files(
        {
            "1.csv": build_event_log("a") + TWO_WINNER_ROWS,
            "2.csv": invalid_log,
            "3.csv": build_event_log("c"),
        }
    )
    expected_reports = [
        re.compile("1.csvStored.*Added 1 game.*Skipped: 1"),
        re.compile("2.csvNot stored.*Line 4"),
        re.compile(rf"3.csvStored.*Added 1 game to {name}\. Open {name} →$"),
    ]
    user.expect_reports(*expected_reports)
    page.reload()
    user.expect_reports(*expected_reports)
    assert get_sequence_count(api, name) == 2
    user.upload_files({f"{name}-next.csv": build_event_log("c")})
    user.expect_reports(f"Added 1 game to {name}-next")


@pytest.mark.parametrize(
    ("choice", "games", "expected_report", "expected_counts"),
    [
        ("Add to it", "bc", "Added 1 game", [3, None]),
        ("Replace it", "c", "Added 1 game", [1, None]),
        ("Replace it", "ab", "Nothing was added", [2, None]),
        ("Use this name", "c", "Added 1 game", [2, 1]),
    ],
)
def test_dataset_name_conflict_prompts_for_a_choice(
    user, page, api, name, choice, games, expected_report, expected_counts
):
    user.open_view()
    api.upload_dataset(name, build_event_log("a", "b"))
    user.upload_files({f"{name}.csv": build_event_log(*games)})
    page.get_by_label("Other name").fill(f"{name}-2")
    assert get_sequence_count(api, name) == 2
    user.click_button(choice)
    user.expect_reports(expected_report)
    assert [get_sequence_count(api, name), get_sequence_count(api, f"{name}-2")] == expected_counts


def test_dropped_directory_uploads_its_replays(user, page, api, name, tmp_path):
    api.upload_dataset(name, build_event_log("a"))
    (tmp_path / name / "final").mkdir(parents=True)
    for file in ("one.SC2Replay", "final/two.SC2Replay", "notes.txt"):
        (tmp_path / name / file).write_bytes(b"damaged")
    user.open_view()
    user.drop_directory(tmp_path / name)
    user.click_button("Add to it")
    user.expect_reports("final/two.SC2Replay", "notes.txt")


@pytest.mark.parametrize(
    ("file", "encode"),
    [("names.gz", gzip.compress), ("names", lambda b: b.decode().encode("utf-16"))],
)
def test_dictionary_is_detected_by_content(user, api, name, file, encode):
    user.open_view()
    user.upload_files(
        {file: encode(b"tea\t1\r\nrye bread\t2\r\n"), f"{name}.txt": b"1 -1 2 -1 -2\n"}
    )
    user.expect_reports(f"Added 1 sequence to {name}")
    assert b"rye bread" in api.export_patterns(api.mine_patterns(dataset=name, min_count=1))


def test_a_chess_table_takes_one_step_and_shows_in_move_order(user, page, name):
    rows = [
        "White,Black,Result,Moves",
        "Hübner,Ann,0-1,e4 e5 Nf3 Nc6 Bb5 a6 Ba4 Nf6 O-O Be7 Re1 b5",
        "Ann,Bob,1/2-1/2,e4 c5",
    ]
    user.open_view()
    page.get_by_label("Dataset name").fill(name)
    second_table = "\n".join([rows[0], "Bob,Ann,1-0,d4 d5"])
    user.upload_files({"a.csv": "\n".join(rows).encode("cp1252"), "b.csv": second_table.encode()})
    expect(page.get_by_label("Text encoding")).to_be_focused()
    page.get_by_label("Text encoding").select_option("cp1252")
    expect(page.locator(".sample-games")).to_contain_text("Lost Hübner")
    expect(page.locator(".mapping")).to_contain_text("Moves“Moves”")
    user.click_button("Store it")
    user.expect_reports("Added 2 games", "Added 1 game")

    user.open_view(name, "explorer")
    expect(page.get_by_role("img", name="Won 1, drew 1, lost 1")).to_be_visible()
    for move in ("e4", "e5"):
        user.open_link(page.locator("td a.item", has_text=move))
    expect(page.locator(".trail .item")).to_have_text(["Start", "e4", "e5"])
    expect(page.get_by_role("link", name="Nf3")).to_be_focused()
    user.open_link("1 game")
    user.open_link(page.get_by_role("link", name="Hübner White lost to Ann Black"))
    expect(page.locator(".builds .step > span")).to_have_text(rows[1].split(",")[-1].split())


def test_ambiguous_dates_prompt_for_date_order_and_time_unit(user, page, api, name):
    log = b"game,player,result,time,action,date\na,Ann,win,2.5,x,01/02/2024\n"
    user.open_view()
    user.upload_files({f"{name}.csv": log + b"a,Bob,loss,4,y,01/02/2024\n"})
    expect(page.get_by_role("alert")).to_contain_text("could be day first or month first")
    page.get_by_label("Order of dates").select_option("dmy")
    expect(page.locator(".sample-games")).to_contain_text("2024-02-01")
    page.get_by_label("Unit of times").select_option("minutes")
    user.click_button("Store it")
    user.expect_reports("Added 1 game")
    game = api.get(f"/v1/datasets/{name}/games/a").json()
    assert (game["attributes"]["date"], game["events"][0]["time"]) == ("2024-02-01", 150)


def build_single_game_log(game_id, actions):
    """Return a CSV event log of the game `game_id`, in which Ann does `actions`."""
    rows = [f"{game_id},Ann,win,{time},{action}" for time, action in enumerate(actions.split(), 1)]
    rows.append(f"{game_id},Bob,loss,1,{actions.split()[0]}")
    return "\n".join(["game,player,result,time,action", *rows]).encode()


def test_games_with_other_actions_are_added_only_after_confirmation(user, page, api, name):
    api.upload_dataset(name, build_single_game_log("a", "Pylon Gateway Nexus Forge Stargate"))
    chess_log = build_single_game_log("c", "e4 Nf3 Bb5 Ba4 Re1")
    user.open_view(name, "data")
    user.upload_files({"b.csv": build_single_game_log("b", "Pylon Nexus Hatchery Lair Spire")})
    user.expect_reports("Added 1 game")
    for files in ({"chess.csv": chess_log}, {"one.SC2Replay": b"damaged"}):
        user.upload_files(files)
        expect(page.get_by_role("alert")).to_contain_text(f"share almost no actions with {name}")
        user.click_button("Skip")
        user.expect_reports("You skipped it")
    assert get_sequence_count(api, name) == 2
    user.upload_files({"chess.csv": chess_log})
    user.click_button("Add them anyway")
    user.expect_reports("Added 1 game")
    assert get_sequence_count(api, name) == 3
