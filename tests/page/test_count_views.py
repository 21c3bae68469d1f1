"""The Games view's URLs, and edge cases of the Overview, Compare, the explorer and one game."""

import json
import re

import pytest
from playwright.sync_api import expect

from mining.inference.game_query import MAX_REPEATED_BYTES
from mining.io import synthetic
from tests.page.page_object import EN_DASH, parse_integers

MIRROR_FILTERS = {"is.faction": "Zerg", "vs.faction": "Zerg"}


@pytest.fixture(scope="module")
def faction_dataset(service):
    """Version 1 has 120 TvZ and 20 ZvZ games, and version 2 has 30 PvZ and 10 TvP games.

    Terran wins 30 of the TvZ games, and the faction named first wins half of the others.
    """
    matchups = [("Terran", "Zerg", 1)] * 120 + [("Zerg", "Zerg", 1)] * 20
    matchups += [("Protoss", "Zerg", 2)] * 30 + [("Terran", "Protoss", 2)] * 10
    rows = ["game,player,faction,result,time,action,version,map,date"]
    for game, (first, second, version) in enumerate(matchups):
        is_win = game < 30 if game < 120 else game % 2
        results = ("win", "loss") if is_win else ("loss", "win")
        attributes = f"{version},Map{game % 2},2026-0{1 + game % 3}-01"
        for prefix, faction, result in zip("AB", (first, second), results, strict=True):
            rows += [
                f"{game},{prefix}{game},{faction},{result},{time},{faction}{action},{attributes}"
                for time, action in ((20, "Base"), (600, "Army"))
            ]
    service.api.upload_dataset("page-factions", "\n".join(rows).encode())
    return "page-factions"


@pytest.fixture(scope="module")
def turn_dataset(service):
    """On map A, White wins 4 of 6 games of e4 c5 Nf3. On map B, 4 games begin e4 e5 Bc4."""
    rows = ["game,white,black,result,map,moves"]
    for game in range(10):
        map_and_moves = "A,1. e4 c5 2. Nf3 d6" if game < 6 else "B,1. e4 e5 2. Bc4 Nf6"
        rows.append(f"{game},W{game},B{game},{'1-0' if game % 3 else '0-1'},{map_and_moves}")
    service.api.upload_dataset("page-turns", "\n".join(rows).encode())
    return "page-turns"


def test_url_with_a_partial_query_applies_all_filters(user, page, faction_dataset):
    only = json.dumps({"view": {"played": [{"action": "TerranBase"}]}})
    user.open_view(faction_dataset, "games", {"vs.faction": "Zerg"}, only=only, about="Base")
    assert user.get_outcome_counts() == [120, 30, 90]


def test_filter_restricts_a_selection(user, page, faction_dataset):
    user.open_view(faction_dataset, "overview", {"is.faction": "Terran"})
    user.open_link(f"30{EN_DASH}90 120 games")
    expect(page.locator("section .title")).to_contain_text("Faction: Terran")
    user.select_choice("Map", "Map1")
    assert user.get_outcome_counts() == [60, 15, 45]


def test_page_number_past_the_end_shows_the_last_page(user, page, faction_dataset):
    user.open_view(faction_dataset, "games", page=999)
    expect(page.get_by_text("Page 8 of 8")).to_be_visible()
    expect(page.locator("tbody tr")).to_have_count(5)


def test_mirror_overview_has_no_error(user, page, faction_dataset):
    user.open_view(faction_dataset, "overview", MIRROR_FILTERS)
    expect(user.get_section("Who wins")).to_contain_text("In a mirror")
    expect(user.get_section("Over time")).to_contain_text("mirrors")
    expect(page.get_by_role("alert")).to_have_count(0)


@pytest.mark.parametrize("faction", ["Terran", "Zerg"])
def test_significant_row_names_the_favoured_side(user, faction_dataset, faction):
    user.open_view(faction_dataset, "overview", {"is.faction": faction})
    expect(user.get_section("Who wins").locator(".badge")).to_have_text(["Favours Zerg"])


def test_explorer_distinguishes_sides_from_games(user, page, faction_dataset):
    user.open_view(faction_dataset, "explorer", MIRROR_FILTERS)
    user.open_link("20 games, 40 sides")
    expect(page.locator("main h2")).to_have_text("20 games")


def test_compare_reports_games_in_both_groups(user, page, faction_dataset):
    groups = {"a.max": "2026-02", "b.min": "2026-02"}
    user.open_view(faction_dataset, "compare", groups, by="date")
    note = page.get_by_text("Left out")
    expect(note).to_have_text(
        "Left out: 60 games in both “Date up to 2026-02” and “Date from 2026-02”."
    )
    user.open_link(note.get_by_role("link"))
    expect(page.locator("main h2")).to_have_text("60 games")


def test_compare_reports_groups_without_a_shared_matchup(user, page, faction_dataset):
    user.open_view(faction_dataset, "compare", by="version")
    section = user.get_section("Version 1 against Version 2")
    expect(section).to_contain_text("The groups share no match-up")
    expect(section).to_contain_text("140 games of “Version 1”")
    expect(page.locator("main")).not_to_contain_text("No change")


@pytest.mark.parametrize(
    ("groups", "expected"),
    [
        ({"a.is": 1, "b.min": 1, "b.max": 1}, "“Version 1” and “Version 1” are the same games"),
        ({"a.max": 1, "b.min": 1}, "Every game of “Version 1” is also in “Version from 1”"),
    ],
)
def test_compare_error_names_the_groups(user, page, faction_dataset, groups, expected):
    user.open_view(faction_dataset, "compare", groups, by="version")
    expect(page.get_by_role("alert")).to_contain_text(expected)


def test_explorer_keeps_its_line_after_a_change_of_seat(user, page, turn_dataset):
    user.open_view(turn_dataset, "explorer", line=json.dumps(["e4+", "c5-"]))
    user.select_choice("Seat", "Black")
    expect(page.locator(".trail .item")).to_have_text(["Start", "e4", "c5"])
    user.open_link(page.locator(".standing a"))
    assert user.get_outcome_counts() == [6, 2, 4]


def test_explorer_falls_back_to_the_longest_played_prefix(user, page, turn_dataset):
    line = json.dumps(["e4+", "c5-", "Nf3+"])
    user.open_view(turn_dataset, "explorer", {"is.map": "B"}, line=line)
    expect(page.locator(".trail .item")).to_have_text(["Start", "e4"])
    expect(page.get_by_text("no game began e4, c5, Nf3")).to_be_visible()


def test_explorer_keeps_any_faction(user, page, faction_dataset):
    user.open_view(faction_dataset, "explorer")
    expect(page.get_by_label("Faction", exact=True)).to_have_value("Zerg")
    user.select_choice("Faction", "Any")
    expect(page.locator(".standing a")).to_have_text("180 games, 360 sides")
    user.open_link("ProtossBase")
    expect(page.get_by_label("Faction", exact=True)).to_have_value("")


def test_game_numbers_turns_as_patterns_do(user, page, turn_dataset):
    user.open_view(turn_dataset, "patterns", items=1, contains="Nf3", rank="support", first=99)
    expect(page.locator("a.steps").first).to_contain_text("Nf3 turn 3")
    user.open_view(turn_dataset, "games", {"is.map": "A"})
    user.open_link(page.locator("td a"))
    expect(page.locator(".step", has_text="Nf3").locator("time")).to_have_text("turn 3")


@pytest.mark.parametrize(("label", "suffix"), [("HTML", "html"), ("Markdown", "md")])
def test_memo_download_uses_the_filters(user, page, faction_dataset, label, suffix):
    user.open_view(faction_dataset, "overview", {"is.version": "1"})
    with page.expect_download() as download:
        user.click_button(f"Memo as {label}")
    assert download.value.suggested_filename == f"{faction_dataset}-memo.{suffix}"
    text = download.value.path().read_text()
    assert "140 games" in text and "Protoss" not in text
    assert bool(re.search("<html", text)) == (suffix == "html")


def test_a_count_link_keeps_a_filter_too_long_to_repeat(user, page, api):
    long_name = "M" * (MAX_REPEATED_BYTES + 1)
    log = synthetic.generate_event_log(120).replace(b"High Pass", long_name.encode())
    api.upload_dataset("page-long-filter", log)
    user.open_view("page-long-filter", "overview", {"is.map": long_name})
    link = page.locator("main table a[data-games]").first
    expected_count = int(link.get_attribute("data-games"))
    user.open_link(link)
    assert parse_integers(page.locator("main h2").first.inner_text()) == [expected_count]
