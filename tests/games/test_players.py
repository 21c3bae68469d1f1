import pytest

from mining.model.games.players import find_likely_aliases, list_player_summaries
from mining.schema.serialization import to_json_value
from tests.reading import parse_upload


def compute_aliases(*sides):
    """Of players with these names and accounts, who meet in pairs."""
    rows = (
        f"{index // 2},{name},{account},{index % 2},1,a"
        for index, (name, account) in enumerate(sides)
    )
    games = parse_upload("\n".join(["game,player,account,result,time,action", *rows]).encode())
    summaries = to_json_value(list_player_summaries(games, 0, 1000)[0])
    return {
        summary["player"]: summary["likely_aliases"]
        for summary in summaries
        if summary["likely_aliases"]
    }


def test_a_game_against_the_same_name_is_no_win_and_no_loss():
    rows = ["game,player,result,time,action", "a,Ann,win,1,x", "a,Ann,loss,1,x"]
    games = parse_upload("\n".join([*rows, "b,Ann,win,1,x", "b,Bob,loss,1,x"]).encode())
    ann = list_player_summaries(games, 0, 1)[0][0]
    assert (ann.games, ann.wins, ann.losses, ann.against_same_name) == (2, 1, 0, 1)


def test_an_account_or_a_tag_suggests_an_alias():
    assert compute_aliases(("Ann", 7), ("Robin", 8), ("Zoe", 7), ("[GO]Robin", 9)) == {
        "Ann": ["Zoe"],
        "Zoe": ["Ann"],
        "Robin": ["[GO]Robin"],
        "[GO]Robin": ["Robin"],
    }


@pytest.mark.parametrize("placeholder", ["0", "-1", "N/A", "unknown", "0000-0000"])
def test_a_known_placeholder_suggests_nothing(placeholder):
    assert not compute_aliases(("Ann", placeholder), ("Bob", 8), ("Zoe", placeholder), ("Bob", 8))


def test_an_account_that_meets_itself_suggests_nothing():
    assert not compute_aliases(("Ann", "offline"), ("Bob", "offline"))


def test_an_account_of_many_names_suggests_nothing():
    assert not compute_aliases(*((f"p{n}", "offline" if n % 2 else n) for n in range(600)))


def test_a_word_in_many_names_suggests_nothing():
    assert not compute_aliases(
        ("Player" + "!" * 1000, ""), *((f"{n}Player", "") for n in range(100, 699))
    )


def test_one_players_likely_aliases_are_those_of_the_list():
    names = ["Kasparov, Gary", "Kasparov,G", "Kasparov, Sergey", "Reynor", "GO_Reynor", "Al", "Bo"]
    rows = [
        f'{game},"{name}",{min(game, 5) + 1},1,5,e4\n{game},Other,99,0,6,e5'
        for game, name in enumerate(names)
    ]
    games = parse_upload("\n".join(["game,player,account,result,time,action", *rows]).encode())
    aliases_by_player = {
        summary.player: summary.likely_aliases for summary in list_player_summaries(games, 0, 99)[0]
    }
    assert aliases_by_player == {
        name: find_likely_aliases(games, name) for name in aliases_by_player
    }
    assert [aliases_by_player[name] for name in ("Kasparov,G", "Reynor", "Al")] == [
        ["Kasparov, Gary"],
        ["GO_Reynor"],
        ["Bo"],
    ]
