"""Picks, bans, rosters, references and strengths, against plain counts."""

import io
from dataclasses import replace

import pytest

import mining
from mining.analyses.standings import list_player_standings, list_team_standings
from mining.schema.serialization import to_json_value
from tests.reading import parse_upload
from tests.shared_data import DATA_DIRECTORY, needs_data
from tests.teams import generate_league_rows, read_league

RECORD_FIELDS = "games", "wins", "draws", "losses"


@pytest.fixture(scope="module", params=[(0, 8), (1, 90), (2, 500)])
def league(request):
    rows = generate_league_rows(*request.param)
    return rows, read_league(rows)


def count_record(rows):
    results = rows.drop_duplicates(["game", "side"])["result"].tolist()
    return [len(results), *map(results.count, ("win", "draw", "loss"))]


def get_record(entry):
    return [entry[field] for field in RECORD_FIELDS]


def select_reference_rows(rows, attribute, name):
    """Return the rows of the other sides, on the patches and leagues of `name` if large enough."""
    is_own = (rows[attribute] == name).groupby([rows["game"], rows["side"]]).transform("any")
    reference = rows[~is_own]
    for column, min_side_count in ("version", 20), ("league", 200):
        matched = reference[reference[column].isin(rows[is_own][column])]
        if count_record(matched)[0] >= min_side_count:
            reference = matched
    return reference


def assert_usage(entries, own_rows, reference_rows):
    """Assert that `entries` have the records and shares of each role and action of `own_rows`."""
    groups = dict(list(own_rows.groupby(["action", "role"])))
    keys = [(entry["action"], entry.get("role", "")) for entry in entries]
    assert keys == sorted(groups, key=lambda key: (-len(groups[key]), key))
    for entry, (action, role) in zip(entries, keys, strict=True):
        assert get_record(entry) == count_record(groups[action, role])
        for field, rows in ("use", own_rows), ("reference_use", reference_rows):
            in_role = rows[rows["role"] == role]
            expected = (in_role["action"] == action).sum() / count_record(in_role)[0]
            assert entry[field] == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize(("attribute", "name"), [("player", "P0b"), ("team", "Team0")])
def test_picks_equal_a_plain_count(league, attribute, name):
    rows, games = league
    report = (mining.player if attribute == "player" else mining.analyze_team)(games, name.lower())
    picks = rows[rows["kind"] == "pick"]
    own_picks, reference = (
        picks[picks[attribute] == name],
        select_reference_rows(picks, attribute, name),
    )
    assert_usage(report["picks"], own_picks, reference)
    assert get_record(report) == count_record(own_picks)
    assert report["reference"]["games"] == count_record(reference)[0]
    assert report["matchups"][0]["reference"] == report["reference"]
    assert report["next_opening"] == []
    assert (
        0
        < sum(pick["chance"] for pick in report["picks"])
        <= 1.001 * (3 if attribute == "team" else 1)
    )


def test_bans_and_the_roster_equal_a_plain_count(league):
    rows, games = league
    report, bans = mining.analyze_team(games, "Team0"), rows[rows["kind"] == "ban"]
    sides = rows.drop_duplicates(["game", "side"]).drop(columns=["role", "action"])
    reference_sides = select_reference_rows(sides, "team", "Team0")
    opposing_bans = bans.assign(side=bans["side"].map({"blue": "red", "red": "blue"}))
    for field, side_bans in ("bans", bans), ("bans_against", opposing_bans):
        side_bans = side_bans[["game", "side", "role", "action"]]
        own_bans = sides[sides["team"] == "Team0"].merge(side_bans)
        assert_usage(report[field], own_bans, reference_sides.merge(side_bans))
    members = rows[(rows["team"] == "Team0") & (rows["kind"] == "pick")].groupby("player")
    assert {member["player"]: get_record(member) for member in report["roster"]} == {
        player: count_record(player_rows) for player, player_rows in members
    }
    for member in report["roster"]:
        assert member["role"] in members.get_group(member["player"])["role"].mode().tolist()


@pytest.fixture(scope="module")
def rows():
    return generate_league_rows(3, 600)


@pytest.fixture(scope="module")
def games(rows):
    return read_league(rows)


def test_the_reference_names_its_patches_and_league(games):
    reference = mining.player(games, "P0a")["reference"]
    assert (reference["versions"], reference["leagues"]) == (["1.0", "1.1"], ["Major"])
    assert "others in Major on the same patches" in reference["text"]


def test_a_pick_that_everyone_made_on_that_patch_is_no_habit():
    lines = ["game,player,result,action,version"]
    for game in range(1200):
        player, action, version = ("Ann", "Owl", "1.0") if game < 60 else ("Bob", "Ant", "2.0")
        lines.append(f"{game},{player},{game % 2},{action},{version}")
        lines.append(f"{game},Q{game % 9},{1 - game % 2},{action},{version}")
    report = mining.player(parse_upload("\n".join(lines).encode()), "Ann")
    assert (report["signature"], report["picks"][0]["reference_use"]) == ([], 1)


def test_a_team_that_only_met_itself_has_an_empty_report(rows):
    is_first_game = rows["game"] == "g0"
    games = read_league(rows.assign(team=rows["team"].mask(is_first_game, "Mirror")))
    report = mining.analyze_team(games, "Mirror")
    assert (report["against_same_name"], report["picks"], report["bans"]) == (1, [], [])


def test_picks_follow_aliases(rows, games):
    merged = replace(games, aliases={"player": {"Ann": ["P0a", "P1a"]}})
    own_rows = rows[rows["player"].isin(["P0a", "P1a"])].drop_duplicates("game", keep=False)
    picks = mining.player(merged, "p1a")["picks"]
    assert {(pick["action"], pick["role"]): pick["games"] for pick in picks} == (
        own_rows.groupby(["action", "role"]).size().to_dict()
    )


def test_an_opponent_may_be_a_team(rows, games):
    opposed = rows[rows["game"].isin(rows[rows["team"] == "Team1"]["game"])]
    report = mining.analyze_team(games, "Team0", opponent="team1")
    assert get_record(report) == count_record(opposed[opposed["team"] == "Team0"])
    report = mining.player(games, "P0a", opponent="team1")
    assert get_record(report) == count_record(opposed[opposed["player"] == "P0a"])
    with pytest.raises(mining.StratmineError, match=r"no team called 'Teem0'.*Team0"):
        mining.analyze_team(games, "Teem0")


def test_strength_finds_the_planted_team(rows, games):
    teams = {
        entry["team"]: entry for entry in to_json_value(list_team_standings(games, 0, 9, "")[0])
    }
    for name, entry in teams.items():
        assert get_record(entry) == count_record(rows[rows["team"] == name])
        assert 0 < entry["strength_low"] < entry["strength"] < entry["strength_high"] < 1
    strongest = teams.pop("Team0")
    assert strongest["strength_low"] > max(entry["strength_high"] for entry in teams.values())
    assert strongest["strength"] == pytest.approx(0.73, abs=0.06)
    players, total = list_player_standings(games, 1, 2, " p0")
    assert total == 4 and [entry.summary.player[:2] for entry in players] == ["P0", "P0"]
    assert all(entry.estimate.strength_low > 0.5 for entry in players)


def test_the_service_lists_teams_and_reports_on_one(api, name, rows, games):
    log = rows.to_csv(index=False).encode()
    api.upload_dataset(name, log)
    page = api.get(f"/v1/datasets/{name}/teams?search=AM3").json()
    assert [entry["team"] for entry in page["teams"]] == ["Team3"]
    assert page["teams"][0]["strength_low"] < 0.5
    assert api.get(f"/v1/datasets/{name}/players?search=nobody").json()["players"] == []
    report = api.run_analysis(name, "team", team="team0")["result"]
    assert report == mining.analyze_team(parse_upload(log), "Team0") and report["bans_against"]


@needs_data
def test_faker_and_t1():
    games = mining.read(DATA_DIRECTORY / "corpus/oracles_elixir_2024/oe2024.csv.gz")
    report = mining.player(games, "Faker")
    assert [(pick["action"], pick["role"], pick["games"]) for pick in report["picks"][:3]] == [
        ("Azir", "mid", 31),
        ("Corki", "mid", 31),
        ("Taliyah", "mid", 24),
    ]
    assert report["next_opening"] == [] and "Leona" not in report["summary"]
    roster = mining.analyze_team(games, "T1")["roster"]
    assert {member["player"] for member in roster[:5]} == {
        "Zeus",
        "Oner",
        "Faker",
        "Gumayusi",
        "Keria",
    }


def test_the_summary_counts_a_pick_in_all_its_roles():
    picks = [("Ana", "top"), ("Ana", "mid")] * 4 + [("Bo", "top")] * 5
    lines = ["game,team,player,role,result,action"]
    for game, (action, role) in enumerate(picks):
        results = ("win", "loss") if game % 2 else ("loss", "win")
        lines.append(f"g{game},Owls,p1,{role},{results[0]},{action}")
        lines.append(f"g{game},Bats,p2,{role},{results[1]},Cy")
    columns = {name: name for name in lines[0].split(",")}
    games = mining.read(io.BytesIO("\n".join(lines).encode()), columns=columns)
    assert "Most played: Ana (8), Bo (5)." in mining.analyze_team(games, "Owls")["summary"]
