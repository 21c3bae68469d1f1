"""Every count of games, in every view, links to exactly that many games."""

import json
import random
import re
from urllib.parse import parse_qsl, urlsplit

import pytest

from tests.page.page_object import parse_integers
from tests.shared_data import needs_data

pytestmark = needs_data

CLICKS_PER_VIEW = 1
# A threshold, such as "at least 20 games", is not a count.
GAME_COUNT_PATTERN = re.compile(r"(?<!at least )(?<![\d,])\d[\d,]* (?:more )?games?\b")
# Returns the count links, all other links, and each card's text outside of its count links.
READ_VIEW_SCRIPT = """() => {
  const readText = (node) => {
    if (node.nodeType === Node.TEXT_NODE) return node.data;
    if (node.matches("a[data-games], pre, select, datalist")) return "\\n";
    const text = [...node.childNodes].map(readText).join("");
    return getComputedStyle(node).display === "inline" ? text : `\\n${text}\\n`;
  };
  const selectAll = (selector) => [...document.querySelectorAll(selector)];
  return {
    count_links: selectAll("main a[data-games]").map((link) => ({
      url: link.href,
      game_count: Number(link.dataset.games),
      is_visible: link.checkVisibility(),
      // A point of a chart has its count in a tooltip.
      text: link.dataset.tip ?? link.textContent,
    })),
    urls: selectAll(".tabs a, main a[href^='#']:not([data-games])").map((link) => link.href),
    unlinked_texts: selectAll("main :is(section, table):not(section *)").map(readText),
    alerts: selectAll("main [role=alert]").map((alert) => alert.textContent),
  };
}"""


def parse_fragment(url):
    """Return the page state in the fragment of `url`."""
    return dict(parse_qsl(urlsplit(url).fragment))


def fetch_game_total(api, dataset, query):
    """Return the `total` of `GET /games` for `query`, whose values are JSON values."""
    parameters = {
        name: value if isinstance(value, str) else json.dumps(value)
        for name, value in query.items()
    }
    response = api.get(f"/v1/datasets/{dataset}/games", params=parameters | {"limit": 1})
    assert response.status_code == 200, response.text
    return response.json()["total"]


def iter_views(user, dataset, filters):
    """Open each view that a tab or a link leads to, and yield its name and `READ_VIEW_SCRIPT`."""
    user.open_view(dataset, "overview", filters)
    urls_by_view, visited_views = {"overview": user.page.url}, set()
    while pending_views := [view for view in urls_by_view if view not in visited_views]:
        view = pending_views[0]
        visited_views.add(view)
        if user.page.url != urls_by_view[view]:
            user.page.goto(urls_by_view[view])
            user.wait_until_rendered()
        content = user.page.evaluate(READ_VIEW_SCRIPT)
        for url in content["urls"]:
            state = parse_fragment(url)
            if state.get("dataset") == dataset and "view" in state:
                urls_by_view.setdefault(state["view"], url)
        yield view, content


def find_unlinked_counts(view, content):
    """Return the lines of the view's cards and tables that have a count of games without a link."""
    lines = [line for text in content["unlinked_texts"] for line in text.splitlines()]
    matching_lines = [line for line in lines if GAME_COUNT_PATTERN.search(line)]
    # The first count in the Games view is the title of the list itself.
    return matching_lines[1:] if view == "games" else matching_lines


def read_list_total(user, link_index):
    """Click the count link at `link_index`, and return the count in the title of the list."""
    user.page.locator("main a[data-games]").nth(link_index).click()
    user.wait_until_rendered()
    [total] = parse_integers(user.page.locator("main h2").inner_text())
    return total


@pytest.mark.parametrize("is_filtered", [False, True], ids=["unfiltered", "side_filter"])
@pytest.mark.parametrize(
    ("dataset_fixture", "side_filter"),
    [
        ("starcraft_dataset", {"is.faction": "Zerg"}),
        ("chess_dataset", {"is.side": "black"}),
        ("draft_dataset", {"is.side": "Red"}),
    ],
    ids=["starcraft", "chess", "draft"],
)
def test_every_count_opens_its_games(user, api, request, dataset_fixture, side_filter, is_filtered):
    dataset = request.getfixturevalue(dataset_fixture)
    generator = random.Random(0)
    totals_by_query, link_counts_by_view, failures = {}, {}, []
    for view, content in iter_views(user, dataset, side_filter if is_filtered else {}):
        links = content["count_links"]
        link_counts_by_view[view] = len(links)
        failures += [f"{view}: alert {text!r}" for text in content["alerts"]]
        failures += [f"{view}: no link in {line!r}" for line in find_unlinked_counts(view, content)]
        for link in links:
            expected, query = link["game_count"], parse_fragment(link["url"])["selection"]
            if expected not in parse_integers(link["text"]):
                failures.append(f"{view}: {link['text']!r} does not show {expected}")
            if query not in totals_by_query:
                totals_by_query[query] = fetch_game_total(api, dataset, json.loads(query))
            if (total := totals_by_query[query]) != expected:
                failures.append(f"{view}: {link['text']!r} has total {total} for {query}")
        visible_indices = [index for index, link in enumerate(links) if link["is_visible"]]
        sample = generator.sample(visible_indices, min(CLICKS_PER_VIEW, len(visible_indices)))
        for click_index, link_index in enumerate(sample):
            if click_index:
                user.load_previous_view()
            if (total := read_list_total(user, link_index)) != links[link_index]["game_count"]:
                failures.append(f"{view}: {links[link_index]['text']!r} opens {total} games")
    assert not failures, "\n".join(failures)
    assert {"games", "game", "pattern", "player"} <= link_counts_by_view.keys()
    for view in ("overview", "explorer", "patterns", "pattern", "players", "player"):
        assert link_counts_by_view[view], f"{view} has no a[data-games]"
