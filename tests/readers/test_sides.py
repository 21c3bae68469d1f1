"""Results, seats and teams in a log."""

import pytest

from mining.model.games.roster import MEMBER_SEPARATOR
from mining.runtime.errors import InvalidData
from tests.reading import parse_upload


def parse_rows(header, *rows, **options):
    return parse_upload("\n".join([header, *rows]).encode(), **options)


def list_side_values(games, name="player"):
    column = games.columns[name]
    return [
        [column.values[code].replace(MEMBER_SEPARATOR, "+") for code in pair]
        for pair in column.codes
    ]


@pytest.mark.parametrize(
    "cells",
    [
        "win loss loss win draw draw",
        "1 -1 -1 1 0 0",
        "1.0 -1.0 -1.0 1.0 0.0 0.0",
        "Zed Zed ANN ANN draw draw",
        "White White Black Black Draw Draw",
        "North North South South tie tie",
        "1-0 1-0 0-1 0-1 1/2-1/2 1/2-1/2",
        "3:1 3:1 0:2 0:2 1:1 1:1",
        "1-0 0-1 0-1 1-0 ½-½ ½-½",
        "win - - win 0.5-0.5 -",
    ],
)
def test_every_result_notation(cells):
    participants = ["Zed,white,North,1", "Ann,black,South,2"] * 3
    rows = (f"{n // 2},{participants[n]},{cell},a" for n, cell in enumerate(cells.split()))
    games = parse_rows("game,player,colour,team,ply,winner,move", *rows)
    assert list_side_values(games) == [["Zed", "Ann"], ["Ann", "Zed"], ["Ann", "Zed"]]
    assert list_side_values(games, "side")[0] == ["white", "black"]
    assert (games.decided.tolist(), games.drawn.tolist()) == ([1, 1, 0], [0, 0, 1])


@pytest.mark.parametrize("cells", ["0 0 1 1", "1 0 0 1"])
def test_players_may_be_called_0_and_1(cells):
    rows = (f"{n // 2},{n % 2},{cell},a" for n, cell in enumerate(cells.split()))
    assert list_side_values(parse_rows("game,player,winner,action", *rows)) == [
        ["0", "1"],
        ["1", "0"],
    ]


def test_a_score_without_seats_starts_with_the_first_move():
    header = "game,player,result,time,action"
    assert list_side_values(parse_rows(header, "1,x,0-1,2,a", "1,y,0-1,1,a")) == [["x", "y"]]
    with pytest.raises(InvalidData, match=r"Line 2: .* which side it starts with"):
        parse_rows(header, "1,x,0-1,20,a", "1,y,0-1,10,a")


def test_a_team_has_its_players_their_accounts_and_their_mean_rating():
    rows = ["1,bob,win,2,100,Z,m", "1,Ann,win,,201,T,m", "1,Dan,loss,4,,P,m", "1,Cat,loss,3,50,P,m"]
    games = parse_rows("game,player,result,account,rating,race,action", *rows)
    assert list_side_values(games) == [["Ann+bob", "Cat+Dan"]]
    assert list_side_values(games, "account") == [["+2", "3+4"]]
    assert list_side_values(games, "rating") == [["150.5", "50"]]
    assert list_side_values(games, "faction") == [["", "P"]]


def test_club_mates_may_play_each_other():
    rows = ["1,N,y,win", "1,N,x,loss", "2,N,y,draw", "2,N,x,draw", "3,N,y,win", "3,N,x,"]
    games = parse_rows("game,team,player,result,action", *(f"{row},a" for row in rows))
    assert list_side_values(games) == [["y", "x"], ["x", "y"], ["y", "x"]]


@pytest.mark.parametrize("label", ["team", "side"])
@pytest.mark.parametrize(("result", "first"), [("draw", "a+d"), ("b", "b+c"), ("N", "b+c")])
def test_teams_follow_their_label(label, result, first):
    rows = (f"1,{participants},{result},x" for participants in ("N,b", "N,c", "S,a", "S,d"))
    assert list_side_values(parse_rows(f"game,{label},player,result,action", *rows))[0][0] == first


def test_one_against_several_needs_a_label_or_other_team_games():
    header = "game,player,result,action,team"
    uneven = ["1,a,win,x,", "1,b,loss,x,", "1,c,loss,x,"]
    with pytest.raises(InvalidData, match=r"1 of 1 games would be left out.*more than two sides"):
        parse_rows(header, *uneven)
    assert list_side_values(parse_rows(header, *map("".join, zip(uneven, "NSS", strict=True)))) == [
        ["a", "b+c"]
    ]
    even = ["2,a,win,x,", "2,b,win,x,", "2,c,loss,x,", "2,d,loss,x,"]
    assert list_side_values(parse_rows(header, *uneven, *even)) == [["a", "b+c"], ["a+b", "c+d"]]


@pytest.mark.parametrize(
    "rows",
    [
        "a,win,N b,win,N c,loss,S d,loss,S e,loss,W f,loss,W",
        "a,win, b,loss, b,win, a,loss,",
    ],
)
def test_three_teams_or_two_games_under_one_id_are_no_team_game(rows):
    with pytest.raises(InvalidData, match="more than two sides"):
        parse_rows("game,player,result,team,action", *(f"1,{row},x" for row in rows.split()))
