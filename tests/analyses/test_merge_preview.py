"""The preview of a merge of players lists exactly the games that the merge moves."""

from dataclasses import replace

import pytest

from mining.analyses.summary.merges import MergeQuery, preview_player_merge
from mining.model.filters.selection import select_games
from mining.runtime.errors import InvalidSpec
from tests.reading import parse_upload

# One game for each name and account. "Bar" is three people, and account 3 has two names.
ENTRIES = [("Ann", 1), ("Bar", 1), ("Bar", 1), ("Bar", 2), ("Bar", 3), ("Cy", 3), ("Bar", "")]


@pytest.fixture(scope="module")
def games():
    rows = ["game,player,account,faction,result,time,action,date"]
    for index, (player, account) in enumerate(ENTRIES, 1):
        faction = "Protoss" if account == 1 else "Zerg"
        rows += [
            f"{index},{player},{account},{faction},win,1,x,2020-01-0{index}",
            f"{index},Zoe,9,Terran,loss,1,x,2020-01-0{index}",
        ]
    return parse_upload("\n".join(rows).encode())


def get_preview(games, player, alias):
    return preview_player_merge(games, MergeQuery(player=player, alias=alias))


def select_game_indices(games, view):
    return set(select_games(games, True, None, view).games.tolist())


def test_each_account_is_a_candidate_with_its_evidence(games):
    preview = get_preview(games, "ann", "BAR")
    assert (preview.player, preview.alias, preview.current.accounts) == ("Ann", "Bar", ["1"])
    assert [(c.aliases, c.is_shared, sorted(c.names)) for c in preview.candidates] == [
        (["1"], True, ["Bar"]),
        (["2"], False, ["Bar"]),
        (["3"], False, ["Bar", "Cy"]),
        (["Bar"], False, ["Bar"]),
    ]
    shared = preview.candidates[0]
    assert (shared.first_date, shared.last_date) == ("2020-01-02", "2020-01-03")
    assert shared.factions == ["Protoss"]
    assert preview.candidates[-1].account_count == 3


def test_a_candidate_selects_exactly_the_games_that_it_moves(games):
    own_games = select_game_indices(games, {"player": "Ann"})
    for candidate in get_preview(games, "Ann", "Bar").candidates:
        merged = replace(games, aliases={"player": {"Ann": candidate.aliases}})
        moved_games = select_game_indices(merged, {"player": "Ann"}) - own_games
        assert moved_games == select_game_indices(games, candidate.selection.query["view"])
        assert candidate.selection.games == len(moved_games)


def test_an_account_id_is_a_valid_alias(games):
    assert [c.aliases for c in get_preview(games, "Ann", "2").candidates] == [["2"]]


@pytest.mark.parametrize(("alias", "message"), [("ANN", "already counts"), ("Barr", "No other")])
def test_an_alias_without_other_games_is_rejected(games, alias, message):
    with pytest.raises(InvalidSpec, match=message):
        get_preview(games, "Ann", alias)
