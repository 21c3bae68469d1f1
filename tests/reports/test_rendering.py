"""Table layout, the chat limit, and what the documents say."""

import io
import re

import pytest
import wcwidth

import mining
from mining.io import synthetic
from mining.reports import render_result
from mining.reports.filters import format_filter
from mining.reports.model import BulletList, Column, Document, Section, Table
from mining.reports.rendering import render_document
from mining.runtime.errors import InvalidSpec
from tests.reports.conftest import MARKER

COLUMNS = Column("Name", is_numeric=False), Column("Games")


@pytest.fixture(scope="module")
def games():
    return mining.read(io.BytesIO(synthetic.generate_event_log(600)))


def test_columns_align_with_wide_characters():
    table = Table(COLUMNS, [["페이커", "1"], ["@x", "1,000"]])
    lines = render_document(Document("T", "F", [Section("S", [table])]), "markdown").splitlines()
    assert len({wcwidth.width(line) for line in lines[-5:-1]}) == 1


def test_a_chat_message_keeps_the_most_important_rows_and_counts_the_rest():
    row_count = 1500
    rows = [[f"row{index}", "1"] for index in range(row_count)]
    table = Table(COLUMNS, rows, ranks=range(row_count, 0, -1))
    document = Document("T", "F", [Section("S", [table])])
    markdown = render_document(document, "markdown")
    indices = list(map(int, re.findall(r"^row(\d+)", markdown, re.MULTILINE)))
    assert 1950 < len(markdown) <= 2000
    assert indices == list(range(row_count - len(indices), row_count))
    assert f"… and {row_count - len(indices):,} more rows." in markdown


def test_a_chat_message_counts_the_rows_of_dropped_sections():
    sections = [Section(f"S{index}", [BulletList(["x" * 200] * 3)]) for index in range(8)]
    markdown = render_document(Document("T", "F", sections), "markdown")
    omitted_counts = re.findall(r"(\d+) more row", markdown)
    assert "Not shown" in markdown
    assert markdown.count("- x") + sum(map(int, omitted_counts)) == 24
    unlimited = Document("T", "F", sections, max_markdown_length=None)
    assert render_document(unlimited, "markdown").count("- x") == 24


@pytest.mark.parametrize("format", ["text", "markdown", "html"])
def test_a_comparison_names_its_groups(games, format):
    result = mining.compare(games, a={"version": "1.0"}, b={"version": {"min": "1.1"}}, max_items=1)
    report = mining.render_report(result, format)
    assert "1.0 vs from 1.1" in report
    assert not re.search(r"\b(in|from|to|of) [ab]\b[,.:]", report)


def test_a_marked_row_names_the_side_that_it_favours():
    rows = [
        f"{game},{faction},{'win' if (game % 5 > 0) == (faction == 'Zerg') else 'loss'},0,x"
        for game in range(200)
        for faction in ("Protoss", "Zerg")
    ]
    log = io.StringIO("\n".join(["game,faction,result,time,action", *rows]))
    report = mining.render_report(mining.matchups(mining.read(log)), "text")
    assert "Protoss vs Zerg favours Zerg: Protoss won 40 of 200 (20.0%)" in report
    assert re.search(r"^Protoss vs Zerg +200 +40-160 +20.0% .* Zerg$", report, re.MULTILINE)


def test_windows_are_shown_as_times(games):
    report = mining.render_report(mining.score(games, [[["Watchtower@4+"]]]), "text")
    assert "Watchtower at 1:30-2:00" in report


def test_rules_and_plain_sequences_have_a_report():
    rules = mining.mine([["a", ["b", "c"]], ["a"]], min_count=1, min_confidence=0.5, min_items=3)
    assert re.search(r"a => b and c +1 +50.0% +1.00", mining.render_report(rules, "text"))
    scores = mining.score([["a", "b"], ["a"]], [[["a"]]])
    assert "a occurs in 2 of 2 sequences." in mining.render_report(scores, "text")
    assert "Found 0 patterns" in mining.render_report(mining.mine([["a"]], min_count=2))


def test_a_team_report_shows_its_counts(get_result):
    result = get_result("team")
    pick, report = result["picks"][0], mining.render_report(result, "text")
    record = "{wins}-{draws}-{losses}".format(**pick)
    assert re.search(f"{pick['action']} +{pick['role']} +{pick['games']} +{record} ", report)
    assert f"Bans against {MARKER}Team0" in report


def test_an_analysis_without_a_document_shows_its_fields():
    result = {"long_sequences": 1200, "rows": [{"name": "x", "win_rate": 0.5, "selection": {}}]}
    lines = render_result("size", result, {}, None, "text").splitlines()
    assert lines[:3] == ["Size", "", "Long sequences: 1,200."]
    assert lines[-3:] == ["Name  Win rate", "----  --------", "x          0.5"]


def test_a_filter_is_put_in_words():
    conditions = {
        "map": {"not": ["A", "B"]},
        "opponent": {"faction": "Zerg"},
        "played": [{"action": "Lair", "before": 90, "count": 0}],
    }
    expected = "map not A or B, against faction Zerg, without Lair before 1:30"
    assert format_filter(conditions, "seconds") == expected


def test_invalid_arguments_are_rejected(get_result):
    with pytest.raises(InvalidSpec, match="format"):
        mining.render_report(get_result("matchups"), "pdf")
    with pytest.raises(InvalidSpec, match="result"):
        mining.render_report({"rows": []})


def test_a_comparison_shows_a_change_under_both_groups_names(games):
    a, b = ({"played": [{"action": "Foundry", "before": 200, "count": n}]} for n in (1, 0))
    view = {"faction": "Aurin", "opponent": {"faction": "Borak"}}
    result = mining.compare(games, a=a, b=b, view=view, max_items=1, resample="game")
    report = " ".join(mining.render_report(result, "text").split())
    assert result["patterns"]
    assert "(with Foundry once before 3:20) to" in report
    assert "(without Foundry before 3:20)." in report


@pytest.mark.parametrize("format", ["text", "markdown", "html"])
def test_empty_and_unusual_results_show_no_missing_value(games, format):
    encoded = [["a+", "b-"], ["a+"], ["b+", "a-"]] * 10
    results = [
        mining.score(games, [[["Watchtower@999+"]]], by="opponent"),
        mining.explore(games, line=["Watchtower+", "Watchtower+", "Watchtower+"]),
        mining.explore(games, line=["Archery+"], sides="both"),
        mining.matchups(games, by="faction"),
        mining.actions(games, min_games=10**6),
        mining.actions(encoded),
        mining.matchups(encoded),
        mining.imbalances(encoded),
        mining.score(encoded, [[["a+"]]]),
        mining.mine(encoded, min_count=5, rank="balance"),
    ]
    for result in results:
        assert not re.search(r"\b(None|nan)\b(?! of)", mining.render_report(result, format))


def test_a_prediction_names_the_players(games):
    result = mining.predict(games, events=[], players={"+": "Kaka", "-": ["Kalo"]})
    assert "The chance that Kaka beats Kalo is" in mining.render_report(result)
    batch = mining.predict(games, positions=[{"events": []}] * 2)
    assert "In 2 positions" in mining.render_report(batch)
