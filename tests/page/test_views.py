"""The analysis views: their content, links and navigation state."""

import re

import pytest
from playwright.sync_api import expect

from tests.page.page_object import EN_DASH, PHONE_VIEWPORT, XSS_PAYLOAD, parse_integers

RECORD_PATTERN = re.compile(rf"^[\d,]+{EN_DASH}[\d,]+ [\d,]+ games?")
API_TERMS_PATTERN = re.compile(r"min_\w+|max_\w+|\buntil\b|preset|q-value|`|@\d|\w[+-](?:\s|$)")
MATCHUP_FILTERS = {"is.faction": "Aurin", "vs.faction": "Borak"}


@pytest.fixture(scope="module")
def bunker_dataset(service):
    """Terran loses 28 of its 40 games with a Bunker. In ZvZ, mostly both take an Extractor."""
    rows = ["game,player,faction,result,time,action"]
    for game in range(120):
        terran, zerg = ("loss", "win") if game < 28 or game >= 80 else ("win", "loss")
        rows += [
            f"t{game},T{game},Terran,{terran},125,{'Bunker' if game < 40 else 'Barracks'}",
            f"t{game},Z{game},Zerg,{zerg},900,SpawningPool",
            f"z{game},A{game},Zerg,win,65,{'Extractor' if game < 110 else 'Hatchery'}",
            f"z{game},B{game},Zerg,loss,65,{'Extractor' if game >= 30 else 'Hatchery'}",
            f"z{game},B{game},Zerg,loss,900,SpawningPool",
        ]
    service.api.upload_dataset("page-bunkers", "\n".join(rows).encode())
    return "page-bunkers"


def test_every_view_fits_a_phone_and_omits_api_terms(user, page, league_dataset):
    policy = page.goto(user.url).headers["content-security-policy"]
    assert "default-src 'self'" in policy and "unsafe" not in policy
    page.set_viewport_size(PHONE_VIEWPORT)
    user.open_link(league_dataset)
    expect(page.get_by_role("heading", name="Who wins")).to_be_visible()
    detail_links = {
        "Patterns": "a.steps",
        "Games": "td a",
        "Players": f"td a:has-text('{XSS_PAYLOAD}')",
    }

    def assert_view_is_valid():
        assert not page.get_by_role("alert").count() and not page.locator("main img").count()
        assert not API_TERMS_PATTERN.search(page.locator("main").inner_text())
        assert page.evaluate(
            """[...document.querySelectorAll("header a, main :is(a, td, button, select)")]
              .every((element) => element.getBoundingClientRect().right <= innerWidth)"""
        )

    for tab in page.locator(".tabs a").all_inner_texts():
        user.open_link(page.locator(".tabs a", has_text=tab))
        assert_view_is_valid()
        if tab in detail_links:
            user.open_link(page.locator(detail_links[tab]))
            assert_view_is_valid()
            user.open_link(page.locator(".back a"))


@pytest.mark.parametrize("view", ["overview", "openings", "player"])
def test_record_links_to_its_games(user, page, league_dataset, view):
    user.open_view(
        league_dataset, view, {"is.player": "Loka"} if view == "player" else {"max.date": "2026-06"}
    )
    records = page.locator("main").get_by_role("link", name=RECORD_PATTERN)
    for index in (0, records.count() - 1):
        wins, losses, game_count, *_ = parse_integers(records.nth(index).inner_text())
        user.open_link(records.nth(index))
        assert user.get_outcome_counts() == [game_count, wins, losses]
        user.load_previous_view()


@pytest.mark.parametrize(
    ("view", "link"),
    [("overview", ".forest li"), ("overview", ".periods"), ("openings", ".matrix tbody td")],
)
def test_chart_links_to_its_games(user, page, league_dataset, view, link):
    user.open_view(league_dataset, view, MATCHUP_FILTERS)
    chart_element = page.locator(link).first
    label = (
        chart_element.locator("a").first.get_attribute("aria-label") or chart_element.inner_text()
    )
    user.open_link(chart_element.locator("a"))
    assert user.get_outcome_counts()[0] == parse_integers(label)[-1]


def test_record_names_its_side(user, page, bunker_dataset):
    user.open_view(bunker_dataset, "patterns", matchup="TvZ", items=1, contains="bunker")
    row = page.locator("tbody tr").first
    expect(row).to_contain_text(re.compile("^Terran Bunker.*Zerg won 28, lost 12"))
    user.open_view(bunker_dataset, "patterns", items=1, rank="support")
    user.select_choice("Faction", "Terran")
    user.select_choice("Against", "Zerg")
    user.submit_text("Must contain", "Bunker 2:00")
    expect(page.locator("tbody tr")).to_have_text([re.compile("Terran won 12, lost 28")])
    expect(page.get_by_label("Must contain")).to_be_focused()


def test_observed_and_expected_rates_use_the_same_games(user, page, bunker_dataset):
    user.open_view(
        bunker_dataset, "patterns", matchup="ZvZ", contains="Extractor", items=1, rank="support"
    )
    expect(page.locator("tbody tr").first).to_contain_text(
        "Zerg won 30, lost 10 40 games75%, against 5"
    )
    user.open_link("Zerg won 30, lost 10 40 games")
    assert user.get_outcome_counts() == [40, 30, 10]


def test_threshold_accepts_a_percentage_and_errors_name_page_controls(user, page, league_dataset):
    user.open_view(league_dataset, "patterns", rank="support", items=1)
    user.submit_text("Least games", "10%")
    expect(page.locator("pre")).to_contain_text('"min_support":0.1,')
    user.submit_text("Must contain", "aurin tech1")
    expect(page.get_by_role("alert")).to_contain_text("set “Actions” to “Everything”")
    user.submit_text("Least games", "many")
    expect(page.get_by_role("alert")).to_contain_text("no number of games")


def test_filters_persist_across_views(user, page, league_dataset):
    user.open_view(league_dataset, "patterns", {"min.date": "2026-03"}, contains="Mine", items=1)
    user.open_link(page.locator("a.steps"))
    expect(page.get_by_role("link", name="From: 2026-03")).to_be_visible()
    user.open_link(page.locator(".back a"))
    user.open_link(page.locator("main").get_by_role("link", name="Imbalances"))
    expect(page.get_by_label("Must contain")).to_have_value("Mine")
    expect(page.get_by_role("link", name="From: 2026-03")).to_be_visible()


def test_a_pattern_from_a_comparison_counts_its_group(user, page, api, name):
    rows = ["game,player,result,time,action,version"]
    for game in range(200):
        action, version = "Rush" if game % 10 < 1 + 7 * (game >= 100) else "Wall", 1 + game // 100
        rows += [f"{game},A{game},win,5,{action},{version}", f"{game},B{game},loss,99,x,{version}"]
    api.upload_dataset(name, "\n".join(rows).encode())
    user.open_view(name, "compare")
    user.open_link(page.get_by_role("row", name="Rush").get_by_role("link", name="80% of games"))
    expect(page.get_by_role("link", name="Version from: 2")).to_be_visible()
    expect(page.get_by_role("link", name="All 80 →")).to_be_visible()


def test_history_and_shared_link_restore_scroll_position(user, page, league_dataset):
    user.open_view(league_dataset, "patterns", rank="support", items=2, page=2)
    link = page.locator("a.steps").nth(12)
    link.focus()
    text, position = link.inner_text(), page.evaluate("scrollY")
    user.open_link(link)
    user.open_link(page.locator("td a.steps"))
    expect(page.locator(".steps.large .item")).to_have_count(text.count(EN_DASH) + 1)
    page.go_back()
    user.load_previous_view()
    expect(page.locator("tr.picked a.steps")).to_be_focused()
    assert page.evaluate("scrollY") == position > 0
    shared_url = page.url
    page.goto("about:blank")
    page.goto(shared_url)
    expect(page.locator("tr.picked a.steps")).to_have_text(text, use_inner_text=True)
    expect(page.locator("tr.picked")).to_be_in_viewport()


def test_scatter_plot_shows_point_count_and_tooltip(user, page, league_dataset):
    user.open_view(league_dataset, "patterns", rank="balance", items=2, least=3)
    dots = page.locator(".dots circle")
    coordinates = dots.evaluate_all(
        "all => all.map((dot) => dot.outerHTML.match(/c[xy]=\\S+/g).join())"
    )
    expect(page.get_by_text(f"patterns on {len(set(coordinates)):,} dots")).to_be_visible()
    box = dots.last.bounding_box()
    center = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
    page.mouse.move(*center)
    record = page.get_by_role("tooltip").get_by_text(re.compile(r"won \d+, lost")).inner_text()
    page.mouse.click(*center)
    expect(page.locator("tr.picked")).to_contain_text(record)


@pytest.mark.parametrize(
    ("settings", "time"), [({"window": 40}, f" 1:20{EN_DASH}2:00"), ({"timed": "no"}, "")]
)
def test_action_names_with_item_syntax_are_displayed_verbatim(
    user, page, api, name, settings, time
):
    actions = ["Nf3+", "a@1", "e8=Q", "b#2"]
    rows = [f"{game},Ann,win,100,{action}" for game in "ab" for action in actions]
    rows += [f"{game},Bob,loss,100,O-" for game in "ab"]
    api.upload_dataset(name, "\n".join(["game,player,result,time,action", *rows]).encode())
    user.open_view(name, "patterns", items=1, first=999, rank="support", **settings)
    labels = [f"Player {action}{time}" for action in actions] + [f"Opponent O-{time}"]
    assert sorted(page.locator("a.steps").all_text_contents()) == sorted(labels)
    user.open_link(page.locator("a.steps", has_text="a@1"))
    expect(page.locator(".steps.large")).to_have_text(labels[1])


def test_encoded_sequences_have_no_clock_and_no_games(user, page, api, name):
    api.upload_dataset(name, b"1 -1 2 -1 -2\n", b"Pool@2#1+\t1\nGate=high@3-\t2\n")
    user.open_view(name, rank="support")
    expect(page.locator(".tabs a")).to_have_text(["Patterns", "Rules", "Imbalances", "Data"])
    user.open_link(page.locator("a.steps", has_text="then"))
    expect(page.locator(".large .item")).to_have_text(
        ["Player Pool #1 window 2", "Opponent Gate level high window 3"]
    )


def test_findings_are_labeled_without_score_jobs(user, page, api, name):
    rows = ["game,player,faction,result,time,action"]
    for game in range(200):
        terran, zerg = ("win", "loss") if game % 2 else ("loss", "win")
        action = "Bunker" if game % 2 and game < 160 else "Barracks"
        rows += [
            f"{game},T{game},Terran,{terran},125,{action}",
            f"{game},Z{game},Zerg,{zerg},900,SpawningPool",
        ]
    api.upload_dataset(name, "\n".join(rows).encode())
    user.open_view(name, "imbalances")
    expect(page.locator("tbody tr").first).to_contain_text(re.compile("^Terran B"))
    jobs = api.get("/v1/jobs", params={"dataset": name}).json()["jobs"]
    assert [job["kind"] for job in jobs] == ["imbalances"]
