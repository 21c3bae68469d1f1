"""The Patterns and Rules views: limits, the plot, counts and downloads."""

import re

import pytest
from playwright.sync_api import expect

from tests.page.page_object import parse_integers

# The game count, White's result, White's actions and Black's actions.
GAME_GROUPS = [
    (24, "win", ["Scout", "Wall"], ["Mine"]),
    (6, "loss", ["Scout", "Rush"], ["Mine"]),
    (4, "draw", ["Scout", "Wall"], ["Mine"]),
    (2, "draw", ["Scout", "Wall"], ["Scout", "Wall"]),
    (10, "win", ["Farm"], ["Mine"]),
]
WHITE_FILTERS = {"is.side": "white"}


@pytest.fixture(scope="module")
def scouting_dataset(service):
    """46 games, of which 6 are drawn. Rush never wins."""
    rows = ["game,side,result,time,action"]
    for group_index, (game_count, result, white_actions, black_actions) in enumerate(GAME_GROUPS):
        black_result = {"win": "loss", "loss": "win", "draw": "draw"}[result]
        sides = [("white", result, white_actions), ("black", black_result, black_actions)]
        rows += [
            f"{group_index}-{game},{side},{side_result},{5 + 60 * step},{action}"
            for game in range(game_count)
            for side, side_result, actions in sides
            for step, action in enumerate(actions)
        ]
    service.api.upload_dataset("page-scouting", "\n".join(rows).encode())
    return "page-scouting"


def open_untimed_view(user, dataset, view, filters=(), **state):
    user.open_view(dataset, view, filters, first=999, timed="no", **state)


def assert_link_opens_games(user, link, expected_count):
    expect(link).to_have_attribute("data-games", str(expected_count))
    user.open_link(link)
    assert parse_integers(user.page.locator("main h2").first.inner_text()) == [expected_count]
    user.load_previous_view()


def test_rules_show_confidence_and_lift(user, page, scouting_dataset):
    open_untimed_view(user, scouting_dataset, "rules", WHITE_FILTERS, confidence=70)
    cells = page.locator("tbody tr", has_text="Wall").locator("td")
    # Wall follows Scout in 24 of 30 decided games, and occurs in 24 of all 40.
    expect(cells).to_have_text(["White Scout", "White Wall", "80%", "60%", "1.33", "24", "0"])
    assert_link_opens_games(user, cells.locator("a[data-games]").first, 24)
    user.submit_text("Least confidence, %", "81")
    expect(page.locator("tbody tr", has_text="Wall")).to_have_count(0)


def test_patterns_states_and_changes_its_limits(user, page, scouting_dataset):
    open_untimed_view(user, scouting_dataset, "patterns", rank="support")
    limits = page.get_by_text(re.compile("^Limits:"))
    expect(limits).to_contain_text(re.compile("up to 3 actions.*won with at least 5 times"))
    expect(page.get_by_label("Least games")).to_have_attribute("placeholder", "5")
    assert_link_opens_games(user, page.locator("h2 a[data-games]"), 46)
    user.submit_text("Most patterns", "2")
    expect(page.locator("tbody tr")).to_have_count(2)
    expect(limits).to_contain_text("stops at the first 2")
    user.submit_text("Least games", "1,000")
    expect(limits).to_contain_text("at least 1,000 times")


def test_unsent_settings_survive_a_filter_change(user, page, scouting_dataset):
    open_untimed_view(user, scouting_dataset, "patterns", rank="support")
    page.get_by_label("Most patterns").fill("7")
    user.select_choice("Seat", "White")
    expect(page.get_by_label("Most patterns")).to_have_value("7")


def test_plot_with_a_winless_pattern_works_by_keyboard(user, page, scouting_dataset):
    open_untimed_view(user, scouting_dataset, "patterns", WHITE_FILTERS, rank="balance", items=1)
    positions = page.locator(".dots circle").evaluate_all(
        "dots => dots.map((dot) => Number.parseFloat(dot.getAttribute('cx')))"
    )
    assert 0 < min(positions) < 5 and 95 < max(positions) < 100
    page.get_by_role("application").press("Home")
    expect(page.get_by_role("tooltip")).to_contain_text("Rush")
    page.keyboard.press("ArrowRight")
    expect(page.get_by_role("tooltip")).to_contain_text("Farm")
    page.keyboard.press("Enter")
    expect(page.locator("tr.picked")).to_contain_text("Farm")


def test_continuations_count_the_draws_of_one_side(user, page, scouting_dataset):
    open_untimed_view(user, scouting_dataset, "pattern", steps='[["Scout+"]]')
    row = user.get_section("What comes later").locator("tbody tr", has_text="Wall").first
    link = row.locator("a[data-games]")
    assert parse_integers(link.inner_text())[:3] == [24, 4, 0]
    assert_link_opens_games(user, link, 28)


@pytest.mark.parametrize(("label", "suffix"), [("Markdown", ".md"), ("HTML", ".html")])
def test_an_answer_downloads_as_a_report(user, page, scouting_dataset, label, suffix):
    open_untimed_view(user, scouting_dataset, "rules")
    with page.expect_download() as download:
        user.click_button(f"Download {label}")
    assert download.value.suggested_filename == f"{scouting_dataset}-rules{suffix}"
    text = download.value.path().read_text()
    assert "Scout" in text and ("<html" in text) == (label == "HTML")
