"""The views for drafts and teams: the tier list, a hero, the draft board and a team's report."""

import json
import re
from urllib.parse import quote

import pytest
from playwright.sync_api import expect

from tests import drafts
from tests.page.page_object import PHONE_VIEWPORT, XSS_PAYLOAD, parse_integers

DRAFT_TABS = {"Tier list", "Draft", "Teams"}
SYNERGY_HEROES = [drafts.format_hero(index) for index in drafts.SYNERGY]
COUNTER_HEROES = [drafts.format_hero(index) for index in drafts.COUNTER]


@pytest.fixture(scope="module")
def generated_dataset(service):
    """Drafts with known effects and without roles, bans or teams. One hero's name is markup."""
    log = drafts.generate_draft_log(6000).replace(b"Hero19", XSS_PAYLOAD.encode())
    service.api.upload_dataset("page-generated-drafts", log)
    return "page-generated-drafts"


def get_combobox(page, label):
    return page.get_by_role("combobox", name=label, exact=True)


def type_names(page, label, *texts):
    """Type each of `texts` into the combobox `label`, each followed by Enter, without a pause."""
    get_combobox(page, label).press_sequentially("".join(f"{text}\n" for text in texts))


def get_drafted_names(page, label):
    return page.get_by_role("list", name=label, exact=True).locator("span:first-child")


def get_recommendations(page, title):
    """Wait for the advice on the current draft, and return the entries of the list `title`."""
    expect(page.locator(".draft-advice:not([aria-busy]) .panels")).to_be_visible()
    return page.get_by_role("list", name=title).get_by_role("listitem")


def get_column_texts(container, title):
    return container.locator(f"td[data-title='{title}']").all_inner_texts()


def expect_first_seat_probability(page, api, dataset, **position):
    """Assert that the board shows the result of `predict` for `position`, with + seated first."""
    expected = api.run_analysis(dataset, "predict", **position)["result"]["win_probability"]
    probability = page.locator(".win-probability:not([aria-busy]) b").first
    assert float(probability.inner_text().rstrip("%")) == pytest.approx(100 * expected, abs=0.061)


def assert_link_opens_its_games(user, link):
    """Assert that the games `link` shows the size of the list that it opens, and go back."""
    game_count = int(link.get_attribute("data-games"))
    assert parse_integers(link.inner_text())[0] == game_count
    user.open_link(link)
    assert parse_integers(user.page.locator("main h2").first.inner_text()) == [game_count]
    user.load_previous_view()


def test_tabs_depend_on_the_dataset(user, page, league_dataset, generated_dataset, draft_dataset):
    for dataset, expected in {
        league_dataset: set(),
        generated_dataset: {"Tier list", "Draft"},
        draft_dataset: DRAFT_TABS,
    }.items():
        user.open_view(dataset, "games")
        assert DRAFT_TABS.intersection(page.locator(".tabs a").all_inner_texts()) == expected


def test_tier_list_and_hero_show_planted_effects(user, page, generated_dataset):
    user.open_view(generated_dataset, "tiers")
    tier_list = user.get_section("Tier list")
    expect(tier_list.get_by_role("navigation", name="Roles")).to_have_count(0)
    expect(tier_list.get_by_role("button", name="Ban rate")).to_have_count(0)
    tier_list.get_by_role("button", name="Edge in new games").press("Enter")
    assert get_column_texts(tier_list, "Hero")[0] == "Hero02"
    pairs = user.get_section("Strongest pairs").locator("tbody tr:first-child td:first-child")
    assert sorted(pairs.first.inner_text().split(" with ")) == SYNERGY_HEROES
    expect(pairs.last).to_have_text(" against ".join(COUNTER_HEROES))

    type_names(page, "Find a hero", COUNTER_HEROES[1].lower())
    worst_opponent = page.locator("h3:text-is('Weak against') + div tbody tr").first
    expect(worst_opponent).to_contain_text(COUNTER_HEROES[0])
    user.wait_until_rendered()
    assert_link_opens_its_games(user, worst_opponent.locator("a[data-games]"))
    assert_link_opens_its_games(user, page.locator(".figures a[data-games]"))


def test_tier_list_keeps_its_order_across_roles(user, page, api, draft_dataset):
    user.open_view(draft_dataset, "tiers")
    page.get_by_role("button", name="Presence").press("Enter")
    expect(page.get_by_role("button", name="Presence")).to_be_focused()
    user.open_link("Mid")
    rows = api.run_analysis(draft_dataset, "actions", by="role")["result"]["rows"]
    mid_rows = [row for row in rows if row["by"]["role"] == "mid"]
    mid_rows.sort(key=lambda row: -row["presence_rate"])
    tier_list = user.get_section("Tier list")
    assert get_column_texts(tier_list, "Hero")[:5] == [row["action"] for row in mid_rows[:5]]
    assert get_column_texts(tier_list, "Ban rate")[0] == f"{mid_rows[0]['ban_rate']:.0%}"
    assert_link_opens_its_games(user, tier_list.locator("td a[data-games]").first)


def test_board_recommends_with_reasons(user, page, api, generated_dataset):
    user.open_view(generated_dataset, "draft")
    type_names(page, "Blue pick", SYNERGY_HEROES[0])
    best_pick = get_recommendations(page, "Best picks").first
    expect(best_pick.get_by_role("link")).to_have_text(SYNERGY_HEROES[1])
    expect(best_pick).to_contain_text(f"with {SYNERGY_HEROES[0]} +")
    promised_probability = best_pick.locator("b").inner_text()
    user.click_button(f"Pick {SYNERGY_HEROES[1]}")
    expect(page.locator(".draft-advice")).to_be_focused()
    expect(page.locator(".win-probability b").first).to_have_text(promised_probability)

    type_names(page, "Blue pick", COUNTER_HEROES[1])
    best_ban = get_recommendations(page, "Best bans").first
    expect(best_ban.get_by_role("link")).to_have_text(COUNTER_HEROES[0])
    expect(best_ban).to_contain_text(f"against {COUNTER_HEROES[1]} \N{MINUS SIGN}")
    expect(page.get_by_text("Blue has all its picks.")).to_be_visible()
    type_names(page, "Blue pick", "Hero10")
    expect(get_drafted_names(page, "Blue picks")).to_have_count(drafts.TEAM_SIZE)

    page.get_by_label("For", exact=True).select_option(label="Red")
    expect(get_recommendations(page, "Best picks").first).to_contain_text(COUNTER_HEROES[0])
    type_names(page, "Red ban", COUNTER_HEROES[0])
    assert not get_recommendations(page, "Best picks").filter(has_text=COUNTER_HEROES[0]).count()
    events = [{"side": "+", "action": name} for name in [*SYNERGY_HEROES, COUNTER_HEROES[1]]]
    events.append({"side": "-", "action": COUNTER_HEROES[0], "kind": "ban"})
    expect_first_seat_probability(page, api, generated_dataset, events=events, side="blue")


def test_board_edits_survive_a_reload(user, page, generated_dataset):
    user.open_view(generated_dataset, "draft")
    type_names(page, "Blue pick", "07", "onerror")
    for text in ("08\n", "09\n07\n"):
        page.keyboard.press("Tab")
        page.keyboard.type(text)
    expect(page.get_by_text("No available name matches.")).to_be_visible()
    user.click_button("Swap sides")
    page.reload()
    user.wait_until_rendered()
    expect(get_drafted_names(page, "Red picks")).to_have_text(["Hero07", XSS_PAYLOAD])
    expect(get_drafted_names(page, "Red bans")).to_have_text(["Hero08"])
    expect(get_drafted_names(page, "Blue picks")).to_have_text(["Hero09"])
    assert not page.locator("main img").count()

    user.click_button("Remove Hero07")
    expect(page.get_by_role("button", name=f"Remove {XSS_PAYLOAD}")).to_be_focused()
    user.click_button("Undo")
    expect(page.locator(".drafted span:first-child")).to_have_text([XSS_PAYLOAD, "Hero08"])
    user.click_button("Clear")
    assert "draft=" not in page.url


def test_board_reports_an_invalid_link(user, page, generated_dataset):
    user.open_view(generated_dataset, "draft", draft="[1]")
    expect(page.get_by_role("alert")).to_contain_text("The draft in this link is invalid")
    user.open_view(generated_dataset, "draft", draft=json.dumps([[0, "pick", "Nobody"]]))
    expect(page.get_by_role("alert")).to_contain_text("Nobody")
    user.click_button("Remove Nobody")
    expect(get_recommendations(page, "Best picks")).not_to_have_count(0)


def test_board_uses_teams_and_roles(user, page, api, draft_dataset):
    user.open_view(draft_dataset, "draft", team0="T1")
    type_names(page, "Red team", "geng")
    expect(get_combobox(page, "Red team")).to_have_value("Gen.G")
    type_names(page, "Blue pick", "kaisa")
    page.get_by_label("Role", exact=True).select_option(label="Mid")
    position = {
        "events": [{"side": "+", "action": "Kai'Sa"}],
        "side": "Blue",
        "teams": {"+": "T1", "-": "Gen.G"},
    }
    result = api.run_analysis(draft_dataset, "recommendations", role="mid", top=8, **position)
    for key in ("picks", "bans"):
        expected = [entry["action"] for entry in result["result"][key]]
        expect(get_recommendations(page, f"Best {key}").get_by_role("link")).to_have_text(expected)
    expect_first_seat_probability(page, api, draft_dataset, **position)


def test_unavailable_name_is_not_completed_to_another(user, page, draft_dataset):
    user.open_view(draft_dataset, "draft")
    type_names(page, "Blue pick", "vi", "vi")
    expect(page.get_by_text("Vi is not available.")).to_be_visible()
    expect(get_drafted_names(page, "Blue picks")).to_have_text(["Vi"])
    page.keyboard.press("ArrowDown")
    page.keyboard.press("Enter")
    expect(get_drafted_names(page, "Blue picks")).to_have_text(["Vi", "Viego"])


def test_team_report_filters_by_opponent(user, page, draft_dataset):
    user.open_view(draft_dataset, "teams")
    page.get_by_label("Find a team").fill("geng")
    expect(page.locator("td[data-title=Strength] b").first).to_have_text(re.compile(r"\d+%"))
    assert_link_opens_its_games(user, page.locator("a[data-games]").first)
    user.submit_text("Find a team", "T1")
    expect(user.get_section("Roster")).to_contain_text("Faker Mid")
    total_link = page.locator(".figures a[data-games]")
    game_count = int(total_link.get_attribute("data-games"))

    type_names(page, "Opponent", "geng")
    expect(page.get_by_role("heading", name="T1 against Gen.G")).to_be_visible()
    user.wait_until_rendered()
    assert 0 < int(total_link.get_attribute("data-games")) < game_count
    assert_link_opens_its_games(user, total_link)
    for title in ("Roster", "Picks", "Bans by T1", "Bans against T1"):
        assert_link_opens_its_games(user, user.get_section(title).locator("a[data-games]").first)
    # Markdown has only the rows that fit a chat message.
    for label, expected in (("Markdown", "Azir"), ("HTML", "Faker")):
        with page.expect_download() as download:
            user.click_button(f"Download {label}")
        assert expected in download.value.path().read_text()
    user.open_link("Open the draft board →")
    expect(get_combobox(page, "Red team")).to_have_value("Gen.G")


@pytest.mark.parametrize("view", ["tiers", "hero", "draft", "teams", "team"])
def test_view_fits_a_phone(user, page, draft_dataset, view):
    page.set_viewport_size(PHONE_VIEWPORT)
    state = {
        "hero": {"hero": "Azir"},
        "draft": {"draft": json.dumps([[0, "pick", "Renata Glasc"], [1, "ban", "Azir"]])},
        "team": {"is.team": "T1"},
    }
    user.open_view(draft_dataset, view, state.get(view, {}))
    assert not page.get_by_role("alert").count()
    assert not re.search(r"NaN|undefined|\bnull\b", page.locator("main").inner_text())
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    if view == "tiers":
        page.get_by_label("Sort by").select_option(label="Hero")
        assert get_column_texts(user.get_section("Tier list"), "Hero")[0].startswith("Aatrox")


def test_a_game_shows_bans_and_roles(user, page, api, draft_dataset):
    games_url = f"/v1/datasets/{draft_dataset}/games"
    game_id = api.get(games_url, params={"limit": 1}).json()["games"][0]["game"]
    user.open_view(draft_dataset, "game", game=game_id)
    for side in api.get(f"{games_url}/{quote(game_id, safe='')}").json()["sides"]:
        expect(page.get_by_text(f"Banned: {', '.join(side['bans'])}")).to_be_visible()
        for pick in side["build"]:
            step = page.locator(".step", has_text=pick["action"])
            expect(step.get_by_text(f"{pick['role']} · {pick['player']}")).to_be_visible()
