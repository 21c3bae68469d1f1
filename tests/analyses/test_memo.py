"""The analysis `report`: its sections, the versions that it compares, and its counts."""

import html
import io
import re
import time
from functools import cache

import numpy as np
import pandas as pd
import pytest

import mining
from mining.io import synthetic
from tests.analyses.test_matchups import generate_log
from tests.drafts import generate_draft_log, generate_drafts
from tests.reading import parse_upload
from tests.shared_data import DATA_DIRECTORY, needs_data

SECTION_NAMES = [
    "matchups",
    "by_map",
    "by_version",
    "by_period",
    "tier_list",
    "interactions",
    "findings",
    "patch",
]
SOURCES = ["timed", "drafts", pytest.param("season", marks=needs_data)]
COUNT_NAMES = ["games", "wins", "draws", "losses"]


def generate_draft_events(game_count=1500):
    """Drafts with roles, draws, two versions, and a ban of an unpicked hero in each game."""
    picks = pd.read_csv(io.BytesIO(generate_draft_log(game_count))).assign(kind="pick")
    picks["role"] = np.resize(["top", "mid", "support"], len(picks))
    numbers = picks.game.str[1:].astype(int)
    picks["version"] = np.where(numbers < game_count // 3, "7.9", "7.10")
    picks.loc[numbers % 25 == 0, "result"] = "draw"
    unpicked = picks.groupby("game", sort=False).action.agg(
        lambda actions: max({f"Hero{index:02}" for index in range(20)} - set(actions))
    )
    bans = picks.drop_duplicates("game").assign(kind="ban", role=None, action=unpicked.to_numpy())
    return pd.concat([picks, bans])


@cache
def load_source(source):
    """Return the rows of the log `source`, and its memo."""
    if source == "drafts":
        content = generate_draft_events().to_csv(index=False).encode()
    elif source == "timed":
        content = synthetic.generate_event_log(1500)
    else:
        content = (DATA_DIRECTORY / "logs/sc2-season.csv").read_bytes()
    events = pd.read_csv(io.BytesIO(content), dtype={"version": str})
    return events, mining.build_report(mining.read(io.BytesIO(content)))


class PlainCounter:
    """Counts the sides of a log with pandas alone. A seat is the `faction` if there is none."""

    def __init__(self, events, until):
        if "faction" in events:
            events = events.assign(seat=events.result)
        else:
            events = events.assign(seat=events.side, faction=events.side, matchup=None)
        sides = events.drop_duplicates(["game", "seat"]).drop(
            columns=["action", "role"], errors="ignore"
        )
        opponents = sides[["game", "seat", "faction"]].set_axis(
            ["game", "other", "against"], axis=1
        )
        sides = sides.merge(opponents, how="left").query("seat != other")
        if "matchup" not in sides:
            pairs = zip(sides.faction.str[0], sides.against.str[0], strict=True)
            sides["matchup"] = ["v".join(sorted(pair)) for pair in pairs]
        if "date" in sides:
            sides["month"] = sides.date.str[:7]
        plays = events[events.kind != "ban"]
        if until:
            plays = plays[plays.time < until]
        plays = plays.filter(["game", "seat", "action", "role"]).drop_duplicates()
        self.sides, self.plays = sides, plays.merge(sides)
        self.ban_counts = events[events.kind == "ban"].groupby("action").game.nunique()

    def select_sides(self, **conditions):
        rows = self.plays if "action" in conditions else self.sides
        for name, value in conditions.items():
            if value is not None:
                rows = rows[rows[name] == value]
        return rows

    def select_pair(self, kind, other_action, **conditions):
        others = self.select_sides(action=other_action)[["game", "seat"]]
        if kind == "counter":
            others = others.rename(columns={"seat": "other"})
        return self.select_sides(**conditions).merge(others)


def count_outcomes(sides):
    """Return the games, wins, draws and losses of the rows `sides`."""
    return [len(sides), *((sides.result == result).sum() for result in ("win", "draw", "loss"))]


def get_counts(row):
    return [row[name] for name in COUNT_NAMES]


@pytest.mark.parametrize("source", SOURCES)
def test_the_result_equals_a_plain_count(source):
    events, memo = load_source(source)
    counter = PlainCounter(events, memo["tier_list"]["until"])
    assert memo["games"] == events.game.nunique()
    skipped_names = [entry["section"] for entry in memo["skipped"]]
    assert skipped_names == (["by_map", "by_period"] if source == "drafts" else [])
    for name in {"matchups", "by_map", "by_version", "by_period"} - set(skipped_names):
        assert memo[name]["rows"]
        for row in memo[name]["rows"]:
            sides = counter.select_sides(
                faction=row["faction"], against=row["against"], **row["by"]
            )
            assert get_counts(row) == count_outcomes(sides), row
    for row in memo["tier_list"]["rows"]:
        assert list(row["by"]) == (["role"] if source == "drafts" else [])
        sides = counter.select_sides(matchup=row["matchup"], action=row["action"], **row["by"])
        assert get_counts(row) == count_outcomes(sides), row
        assert (row["ban_count"] or 0) == counter.ban_counts.get(row["action"], 0)
    assert memo["interactions"]["rows"]
    for row in memo["interactions"]["rows"]:
        conditions = {name: row[name] for name in ("kind", "matchup", "action", "other_action")}
        assert get_counts(row) == count_outcomes(counter.select_pair(**conditions)), row
    patch = memo["patch"]
    assert patch["comparison"]["win_rates"]
    for group, version in (("a", patch["before"]), ("b", patch["after"])):
        assert (
            patch["comparison"][group]["games"]
            == events.query("version == @version").game.nunique()
        )
        for row in patch["comparison"]["win_rates"]:
            sides = counter.select_sides(
                faction=row["faction"], against=row["against"], version=version
            )
            assert get_counts(row[group]) == count_outcomes(sides), row


def iter_markdown_tables(text):
    """Yield the heading, the headers and the rows of each table, split at its rule's columns."""
    for section in text.replace("\u200b", "").split("\n### ")[1:]:
        for block in re.findall(r"```\n(.*?)\n```", section, re.DOTALL):
            lines = block.split("\n")
            rule_index = next(index for index, line in enumerate(lines) if line.startswith("-"))
            spans = [match.span() for match in re.finditer("-+", lines[rule_index])]
            cells = [[line[start:end].strip() for start, end in spans] for line in lines]
            headers = [" ".join(words).strip() for words in zip(*cells[:rule_index], strict=True)]
            yield section.split("\n")[0], headers, cells[rule_index + 1 :]


def iter_html_tables(text):
    """Yield the heading, the headers and the rows of each table."""
    for section in text.split("<h2>")[1:]:
        for table in re.findall("<table>(.*?)</table>", section, re.DOTALL):
            headers, *rows = (
                list(map(html.unescape, re.findall(r"<t[hd]\b[^>]*>(.*?)</t[hd]>", row)))
                for row in table.split("<tr>")[1:]
            )
            yield section.split("</h2>")[0], headers, rows


def format_win_rate(sides):
    game_count, wins, draws, _ = count_outcomes(sides)
    return f"{(wins + draws / 2) / game_count:.1%}"


def format_expected_outcomes(sides, count_header):
    """Return the cells, by header, that a row of `sides` must have if it has those columns."""
    game_count, wins, draws, losses = count_outcomes(sides)
    return {
        count_header: f"{game_count:,}",
        "Win rate": format_win_rate(sides),
        "W-L": f"{wins:,}-{losses:,}",
        "W-D-L": f"{wins:,}-{draws:,}-{losses:,}",
    }


def count_expected_cells(counter, heading, row, versions):
    """Return the plain counts for the printed `row` under `heading`, or None if it has none."""
    names = ("Map", "Version", "Month", "Role", "Action")
    conditions = {name.lower(): row[name] for name in names if name in row}
    if " vs " in row.get("Match-up", ""):
        conditions["faction"], conditions["against"] = row["Match-up"].split(" vs ")
    else:
        conditions["matchup"] = row.get("Match-up")
    if heading.startswith("Match-ups"):
        return format_expected_outcomes(counter.select_sides(**conditions), "Games")
    if heading.startswith("Tier list"):
        return format_expected_outcomes(counter.select_sides(**conditions), "Sides")
    if heading in ("Synergies", "Counters"):
        kind, other = ("synergy", row["With"]) if "With" in row else ("counter", row["Against"])
        return format_expected_outcomes(counter.select_pair(kind, other, **conditions), "Sides")
    if heading == "Most banned":
        ban_count = counter.ban_counts[row["Action"]]
        rate = ban_count / counter.sides.game.nunique()
        return {"Games with its ban": f"{ban_count:,}", "Banned": f"{rate:.1%}"}
    if "faction" in conditions and set(versions) <= row.keys():
        groups = {name: counter.select_sides(**conditions, version=name) for name in versions}
        return {
            name: f"{format_win_rate(sides)} of {len(sides):,}" for name, sides in groups.items()
        }
    return None


@pytest.mark.parametrize("source", SOURCES)
@pytest.mark.parametrize(
    ("format", "iter_tables"), [("markdown", iter_markdown_tables), ("html", iter_html_tables)]
)
def test_the_printed_memo_equals_a_plain_count(source, format, iter_tables):
    events, memo = load_source(source)
    counter = PlainCounter(events, memo["tier_list"]["until"])
    versions = {"timed": ("1.1", "1.2"), "drafts": ("7.9", "7.10"), "season": ("4.10.4", "4.12.0")}[
        source
    ]
    text, checked_headings = mining.render_report(memo, format), set()
    for heading, headers, rows in iter_tables(text):
        for row in (dict(zip(headers, cells, strict=True)) for cells in rows):
            if expected := count_expected_cells(counter, heading, row, versions):
                printed = {name: row[name] for name in expected if name in row}
                assert len(printed) >= 2 and printed.items() <= expected.items(), (row, expected)
                checked_headings.add(heading)
    expected_headings = {"Match-ups", "Match-ups by version"}
    if source == "drafts":
        expected_headings |= {"Tier list by role", "Most banned"}
    else:
        expected_headings |= {"Tier list", "Match-ups by map", "Match-ups by month"}
    assert expected_headings <= checked_headings and checked_headings & {"Synergies", "Counters"}
    assert any(heading.startswith("{} to {}".format(*versions)) for heading in checked_headings)

    # The conclusions precede the evidence, and have the same counts.
    conclusions = text[text.index("Conclusions") : text.index("Match-ups")]
    before, after = (events.query(f"version == '{name}'").game.nunique() for name in versions)
    assert f"{versions[0]} ({before:,} games) to {versions[1]} ({after:,} games)" in conclusions
    faction, wins, draws, game_count, against = re.search(
        r"(\w+) won ([\d,]+)(?: and drew (\d+))? of ([\d,]+) \(.*?\) against (\w+)", conclusions
    ).groups("0")
    expected_counts = count_outcomes(counter.select_sides(faction=faction, against=against))
    assert [game_count, wins, draws] == [f"{count:,}" for count in expected_counts[:3]]
    assert not re.search(r"\bin [ab]\b[,.]", conclusions)
    assert ("<svg" in text) == (format == "html")


@pytest.mark.parametrize("format", ["markdown", "html", "text"])
def test_a_memo_without_evidence_states_why(format):
    memo = mining.build_report(mining.read(generate_log(game_count=3, dropped_columns=["map"])))
    text = mining.render_report(memo, format)
    assert "Match-ups by version and the last patch. The games have no versions." in text


def test_small_groups_are_in_the_result_and_not_in_the_printed_memo():
    memo = mining.build_report(read_versions({"1.0": 6, "1.1": 100, "1.2": 100}))
    assert [row["by"]["version"] for row in memo["by_version"]["rows"]] == ["1.0", "1.1", "1.2"]
    text = mining.render_report(memo, "markdown")
    tables = {heading: rows for heading, _, rows in iter_markdown_tables(text)}
    assert [row[1] for row in tables["Match-ups by version"]] == ["1.1", "1.2"]
    assert "Not shown: 1 row with fewer than 20 games." in text


def test_names_in_the_memo_stay_text():
    name = "<b>@everyone</b>"
    log = generate_log(elf_effect=2).replace({"faction": {"Elf": name}})
    memo = mining.build_report(mining.read(log.assign(version=np.where(log.game % 2, "1", name))))
    assert name in memo["conclusions"][0]["text"] and memo["patch"]["after"] == name
    assert not re.search("<b>|@everyone", mining.render_report(memo, "markdown"))
    assert "<b>" not in mining.render_report(memo, "html")


def test_each_section_is_the_result_of_its_analysis():
    games = mining.read(io.BytesIO(synthetic.generate_event_log(900)))
    where = {"matchup": "AvB"}
    fields = {"where": where, "until": 200}
    memo = mining.build_report(games, **fields, top=4, alpha=0.1, min_version_games=30)
    assert memo["by_map"] == mining.matchups(games, where=where, by="map", alpha=0.1)
    assert memo["tier_list"] == mining.actions(games, **fields, min_games=20)
    assert memo["findings"] == mining.imbalances(games, **fields, top=4, alpha=0.1)
    groups = {"a": {"version": "1.1"}, "b": {"version": "1.2"}}
    assert memo["patch"]["comparison"] == mining.compare(
        games, **groups, **fields, top=4, alpha=0.1
    )


def list_significant_texts(memo, section):
    conclusions = [entry for entry in memo["conclusions"] if entry["section"] == section]
    return [entry["text"] for entry in conclusions if entry["significant"]]


def test_the_conclusions_name_the_planted_effects():
    memo = mining.build_report(
        mining.read(generate_log(game_count=3000, elf_effect=-1.5, ice_effect=1.2))
    )
    [row] = memo["matchups"]["rows"]
    [text] = list_significant_texts(memo, "matchups")
    assert text.startswith(
        f"Orc has an advantage over Elf: Elf won {row['wins']:,} of {row['games']:,}"
    )
    assert list_significant_texts(memo, "by_map")[0].startswith("The map Ice stands out")
    _, drafts = load_source("drafts")
    strongest, weakest = list_significant_texts(drafts, "tier_list")
    assert "Hero00 as " in strongest and "Hero02 as " in weakest
    memo = mining.build_report(generate_drafts(8000))
    synergy, counter = list_significant_texts(memo, "interactions")
    assert "Hero03" in synergy and "Hero04" in synergy and "Hero05 against Hero06" in counter


def test_a_seat_advantage_is_concluded_once_with_or_without_factions():
    for dropped_columns in ([], ["faction"]):
        log = generate_log(first_seat_effect=0.6, dropped_columns=dropped_columns)
        [text] = list_significant_texts(mining.build_report(mining.read(log)), "matchups")
        assert text.startswith("First has an advantage over second")


def test_balanced_games_have_no_significant_conclusion():
    memo = mining.build_report(mining.read(generate_log()))
    assert memo["conclusions"] and not any(entry["significant"] for entry in memo["conclusions"])
    assert memo["summary"].startswith("1,200 games show no effect beyond chance")


@pytest.mark.parametrize(
    ("dropped_columns", "game_count", "section", "expected_reason"),
    [
        ([], 300, "patch", "The games have no versions."),
        ([], 300, "by_period", "The games have no dates."),
        (["map"], 300, "by_map", "The games have no maps."),
        (["faction", "side"], 300, "matchups", "No faction or seat distinguishes the two sides."),
        ([], 3, "findings", "No pattern is frequent enough to test in 3 games."),
    ],
)
def test_a_skipped_section_has_a_reason(dropped_columns, game_count, section, expected_reason):
    log = generate_log(game_count=game_count, dropped_columns=dropped_columns)
    memo = mining.build_report(mining.read(log))
    reasons = {entry["section"]: entry["reason"] for entry in memo["skipped"]}
    assert reasons[section] == expected_reason
    assert list(reasons) == [name for name in SECTION_NAMES if memo[name] is None]


def test_an_untested_section_is_not_summarized_as_a_null_result():
    memo = mining.build_report(
        read_versions({"1": 4, "2": 4}), where={"matchup": "EvE"}, min_games=1
    )
    assert [entry["significant"] for entry in memo["conclusions"]] == [None]
    assert memo["summary"].startswith("Nothing can be tested in ")


def test_encoded_sequences_have_the_sections_that_need_no_attributes():
    games = mining.read(generate_log())
    memo = mining.build_report(mining.encode(games))
    assert memo["tier_list"]["rows"] and memo["patch"] is None


def read_versions(game_counts, dates=None):
    """Return games with `game_counts[version]` games of each version, in that order."""
    versions = np.repeat(list(game_counts), list(game_counts.values()))
    log = generate_log(game_count=len(versions))
    log["version"] = versions[log.game]
    return mining.read(log.assign(date=log.version.map(dates)) if dates else log)


@pytest.mark.parametrize(
    ("game_counts", "dates", "where", "expected"),
    [
        ({"4.10": 120, "4.9": 110, "4.8": 100}, None, None, {"4.9": 110, "4.10": 120}),
        ({"4.10": 120, "4.10.1": 110}, None, None, {"4.10": 120, "4.10.1": 110}),
        ({"1": 100, "2": 110, "3": 120}, None, {"version": {"max": "2"}}, {"1": 100, "2": 110}),
        ({"1": 100, "2": 150, "3": 120}, None, {"last": 230}, {"2": 110, "3": 120}),
        (
            {"14.18": 100, "14.19": 110, "14.2": 120},
            {"14.18": "2024-09-10", "14.19": "2024-09-24", "14.2": "2024-10-08"},
            None,
            {"14.19": 110, "14.2": 120},
        ),
    ],
)
def test_the_last_two_versions_are_compared(game_counts, dates, where, expected):
    patch = mining.build_report(read_versions(game_counts, dates), where=where)["patch"]
    sizes = [patch["comparison"][group]["games"] for group in "ab"]
    assert list(zip([patch["before"], patch["after"]], sizes, strict=True)) == list(
        expected.items()
    )


def test_versions_with_too_few_games_are_named():
    games = read_versions({"1.0": 5, "1.1": 100, "1.2": 99, "1.3": 150, "1.4": 7})
    patch = mining.build_report(games)["patch"]
    assert (patch["before"], patch["after"], patch["omitted_versions"]) == (
        "1.1",
        "1.3",
        ["1.2", "1.4"],
    )
    skipped = mining.build_report(games, min_version_games=101)["skipped"][-1]
    assert skipped["section"] == "patch" and "only 1.3 has that many" in skipped["reason"]


def test_the_period_is_the_year_if_there_are_many_months():
    log = generate_log(game_count=360)
    for month_count, expected in ((24, "month"), (25, "year")):
        dates = np.datetime64("2020-01") + (log.game % month_count).to_numpy().astype("m8[M]")
        memo = mining.build_report(mining.read(log.assign(date=[f"{date}-15" for date in dates])))
        assert list(memo["by_period"]["rows"][0]["by"]) == [expected]


@pytest.mark.parametrize(
    "fields", [{"where": {"map": "Atlantis"}}, {"encoding": {"ignore": ["Teleport"]}}]
)
def test_an_invalid_request_is_an_error_and_not_a_skipped_section(fields):
    with pytest.raises(mining.StratmineError, match=r"Atlantis|Teleport"):
        mining.build_report(mining.read(generate_log(game_count=50)), **fields)


def test_the_sections_share_the_progress_and_the_timeout(monkeypatch):
    games, fractions = read_versions({"1": 150, "2": 150}), []
    mining.build_report(games, budget=mining.Budget(1, on_progress=fractions.append))
    assert fractions[0] == 0 and 0.75 < max(fractions) <= 1
    assert np.diff(fractions).min() > -1e-9

    # The clock passes the timeout once half of the work is done.
    fractions, start = [0.0], time.monotonic()
    budget = mining.Budget(1, seconds=60, on_progress=fractions.append, started=start)
    monkeypatch.setattr(time, "monotonic", lambda: start + 120 * fractions[-1])
    with pytest.raises(mining.StratmineError, match="limit of 60 s"):
        mining.build_report(games, budget=budget)
    assert 0.5 <= fractions[-1] < 0.9


def test_conclusions_name_the_versions_and_keep_the_actions_names():
    rows, action = ["game,version,result,time,action"], "Jump in a, and back in b"
    for game in range(400):
        has_action = (game % 10 == 0) != (game >= 200)
        rows.append(f'{game},{1 + game // 200}.0,win,10,"{action if has_action else "Run"}"')
        rows.append(f"{game},{1 + game // 200}.0,loss,10,Wait")
    memo = mining.build_report(parse_upload("\n".join(rows).encode()))
    texts = [entry["text"] for entry in memo["conclusions"] if entry["section"] == "patch"]
    expected = f"{action} in 10% of games in version 1.0, and 90% in 2.0."
    assert any(text.endswith(expected) for text in texts), texts
