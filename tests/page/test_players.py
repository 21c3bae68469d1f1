"""The Players and player views: search, records, picks and reviewed merges."""

from playwright.sync_api import expect

from tests.page.page_object import EN_DASH, parse_integers


def upload_wins(api, name, winners):
    """Store one win against a Zerg for each (player, account, faction) of `winners`."""
    rows = ["game,player,account,faction,result,time,action"]
    for game, (player, account, faction) in enumerate(winners):
        rows += [f'{game},"{player}",{account},{faction},win,1,x', f"{game},Zoe,9,Zerg,loss,1,y"]
    api.upload_dataset(name, "\n".join(rows).encode())


def test_search_finds_a_part_of_a_name(user, page, api, name):
    upload_wins(api, name, [("Carlsen,M", 1, "Terran"), ("Anand,V", 2, "Terran")])
    user.open_view(name, "players")
    user.submit_text("Find a player", "carlsen")
    expect(page.locator("tbody strong")).to_have_text(["Carlsen,M"])
    expect(page.locator("td[data-title=Strength]")).to_contain_text("%")
    user.submit_text("Find a player", "Tal")
    expect(page.get_by_text("No name contains “Tal”")).to_be_visible()


def test_a_matchup_record_opens_only_games_with_that_faction(user, page, starcraft_dataset):
    user.open_view(starcraft_dataset, "player", {"is.player": "Scarlett"})
    heading = user.get_section("Protoss vs Zerg").locator(".title")
    expect(heading).to_contain_text(f"1 game, 1{EN_DASH}0")
    user.open_link(heading.locator("a[data-games]"))
    assert parse_integers(page.locator("main h2").first.inner_text()) == [1]


def test_a_drafting_player_has_picks_and_no_openings(user, page, draft_dataset):
    user.open_view(draft_dataset, "player", {"is.player": "Faker"})
    expect(user.get_section("Picks")).to_contain_text("Azir")
    expect(page.get_by_role("columnheader", name="Opening")).to_have_count(0)


def test_a_merge_moves_only_the_shared_account_and_can_be_undone(user, page, api, name):
    strangers = [("Bar", account, "Terran") for account in (2, 3, 4)]
    upload_wins(api, name, [("Ann", 1, "Protoss"), ("Bar", 1, "Protoss"), *strangers])
    user.open_view(name, "player", {"is.player": "Ann"})
    user.click_button("Review Bar")
    dialog = page.get_by_role("dialog")
    expect(dialog.get_by_role("checkbox")).to_have_count(5)
    expect(dialog.get_by_role("checkbox", checked=True)).to_have_accessible_name("Account 1")
    expect(dialog.get_by_role("row", name="Account 2")).to_contain_text("Terran")
    user.click_button("Merge")
    expect(page.locator(".figures")).to_contain_text(f"2{EN_DASH}0")
    assert api.get(f"/v1/datasets/{name}").json()["aliases"] == {"player": {"Ann": ["1"]}}
    user.click_button("Undo merge")
    expect(page.locator(".figures")).to_contain_text(f"1{EN_DASH}0")
    assert api.get(f"/v1/datasets/{name}").json()["aliases"] == {}
