"""A redraw keeps unsent input, focus and scroll position. Also paging and numeric fields."""

import re
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect

GET_TOP_SCRIPT = "(element) => element.getBoundingClientRect().top"
PARSE_NUMBERS_SCRIPT = """async (texts) => {
  const { parseNumber } = await import("/web/core/typed.js");
  return texts.map((text) => (Number.isNaN(parseNumber(text)) ? null : parseNumber(text)));
}"""


@contextmanager
def delay_render(user, dataset):
    """Hold the next render's request for the summary of `dataset` until the block ends."""
    routes = []
    user.page.route(f"**/v1/datasets/{dataset}", lambda route: routes.append(route), times=1)
    yield
    while not routes:
        user.page.wait_for_timeout(20)
    routes[0].continue_()
    user.wait_until_rendered()


def test_typing_continues_while_a_view_loads(user, page, league_dataset):
    user.open_view(league_dataset, "games")
    page.get_by_text("More filters").click()
    with delay_render(user, league_dataset):
        page.get_by_label("From", exact=True).fill("2026-02")
        page.keyboard.press("Tab")
        page.keyboard.type("2025")
        page.keyboard.press("ArrowLeft")
    assert "max.date" not in page.url
    page.keyboard.press("Delete")
    page.keyboard.type("6-05")
    expect(page.get_by_label("To", exact=True)).to_have_value("2026-05")
    page.keyboard.press("Enter")
    expect(page).to_have_url(re.compile("min.date=2026-02&max.date=2026-05"))


def test_a_filter_typed_during_a_load_applies_on_blur(user, page, league_dataset):
    user.open_view(league_dataset, "games")
    page.get_by_text("More filters").click()
    with delay_render(user, league_dataset):
        page.get_by_label("From", exact=True).fill("2026-02")
        page.keyboard.press("Tab")
        page.keyboard.type("2026-05")
    page.keyboard.press("Tab")
    expect(page).to_have_url(re.compile("max.date=2026-05"))


def test_a_filter_keeps_unsent_settings_and_history_discards_them(user, page, league_dataset):
    user.open_view(league_dataset, "patterns", rank="support", items=1)
    page.get_by_label("Must contain").fill("Mine")
    page.get_by_text("More settings").click()
    page.get_by_label("Timing").select_option("no")
    user.select_choice("Faction", "Aurin")
    expect(page.get_by_label("Must contain")).to_have_value("Mine")
    expect(page.get_by_label("Timing")).to_have_value("no")
    expect(page.get_by_label("Timing")).to_be_visible()
    assert "Mine" not in page.url
    user.load_previous_view()
    expect(page.get_by_label("Must contain")).to_have_value("")


def test_paging_keeps_focus_and_scroll_position(user, page, league_dataset):
    user.open_view(league_dataset, "games", page=34)
    next_link = page.get_by_role("link", name="Next", exact=True)
    next_link.focus()
    expected_top = next_link.evaluate(GET_TOP_SCRIPT)
    for page_number in (35, 36):
        page.keyboard.press("Enter")
        user.wait_until_rendered()
        expect(page.get_by_text(f"Page {page_number} of 36")).to_be_visible()
        expect(next_link).to_be_focused()
        assert page.evaluate("scrollY") > 0
        assert next_link.evaluate(GET_TOP_SCRIPT) == pytest.approx(expected_top, abs=2)


def test_a_switcher_keeps_focus_and_scroll_position(user, page, league_dataset):
    user.open_view(league_dataset, "overview")
    switcher = page.get_by_label("By", exact=True).first
    switcher.evaluate("(element) => element.scrollIntoView({ block: 'center' })")
    switcher.focus()
    expected_top, previous_url = switcher.evaluate(GET_TOP_SCRIPT), page.url
    page.keyboard.press("ArrowDown")
    user.wait_until_rendered()
    assert page.url != previous_url and page.evaluate("scrollY") > 0
    expect(switcher).to_be_focused()
    assert switcher.evaluate(GET_TOP_SCRIPT) == pytest.approx(expected_top, abs=2)


@pytest.mark.parametrize("page_number", ["999", "1e30"])
def test_a_page_past_the_end_shows_the_last_page(user, page, league_dataset, page_number):
    user.open_view(league_dataset, "games", page=page_number)
    expect(page.get_by_text("Page 36 of 36")).to_be_visible()
    expect(page.locator("tbody tr")).to_have_count(25)
    assert "page=36" in page.url


def test_numeric_fields_accept_thousands_separators(user, page, league_dataset):
    user.open_view(league_dataset, "patterns", rank="support", items=1)
    expected_values = {"1,000": 1000, " 12 345.5 ": 12345.5, ".5": 0.5, "1e3": 1000}
    expected_values |= dict.fromkeys(["0,5", "0,500", "1,00", "1,0000", "", "0x10", "1e999"])
    values = page.evaluate(PARSE_NUMBERS_SCRIPT, list(expected_values))
    assert values == list(expected_values.values())
    page.get_by_label("Least games").fill("1,000")
    user.submit_text("First minutes", "1,000")
    assert "first=1000" in page.url
    expect(page.get_by_role("alert")).to_have_count(0)
    user.submit_text("First minutes", "1,5")
    expect(page.locator("input:invalid")).to_have_value("1,5")
    assert "first=1000" in page.url
