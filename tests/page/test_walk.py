"""Walks every view of three real games at phone width, with and without seeded random filters.

The views are discovered from the page's links, so a new view needs no entry here.
"""

import random
import re
from functools import reduce
from itertools import product
from pathlib import Path
from urllib.parse import parse_qsl

import pytest
from playwright.sync_api import Locator

from tests.live import wait_until
from tests.page.firefox import launch_firefox
from tests.page.page_object import TRACK_NAVIGATION_SCRIPT, PageObject, record_page_errors

SEED = 1
VIEWPORT = {"width": 390, "height": 844}
CHECKS_SCRIPT = (Path(__file__).parent / "walk_checks.js").read_text()
CONTROL_ROLES = ("link", "button", "textbox", "searchbox", "combobox", "checkbox", "radio")
# Views that every dataset of games has. The last two are reachable only from another view.
REQUIRED_VIEWS = {"overview", "patterns", "games", "players", "player", "game"}


class Walker:
    """Opens views in the browser of `user`, and collects their faults in `faults`."""

    def __init__(self, user, script_errors):
        self.user, self.page, self.script_errors = user, user.page, script_errors
        self.faults = []
        self.page.set_viewport_size(VIEWPORT)
        user.open_view()
        self.page.evaluate(f"() => {{{CHECKS_SCRIPT}}}")

    def run_check(self, function_name):
        """Return the result of the function `function_name` of walk_checks.js."""
        return self.page.evaluate(f"() => walkChecks.{function_name}()")

    def record_faults(self, kind, details):
        self.faults += [f"{kind} at {self.page.url}: {detail}" for detail in details[:3]]

    def check_view(self, state):
        """Open the view with the URL fragment `state`, and check its text and layout."""
        self.user.open_view(**state)
        self.run_check("openDisclosures")
        self.record_faults("Invalid text", self.run_check("findInvalidText"))
        self.record_faults("Overflow", self.run_check("findOverflow"))
        self.record_faults("Script error", self.script_errors)
        self.script_errors.clear()

    def press_tab(self):
        self.page.keyboard.press("Tab")

    def check_accessibility(self):
        self.check_accessible_names()
        self.check_tab_stops()

    def check_accessible_names(self):
        locators = [
            self.page.get_by_role(role, name=re.compile(r"^\s*$")) for role in CONTROL_ROLES
        ]
        unnamed = reduce(Locator.or_, locators).evaluate_all("all => all.map((e) => e.outerHTML)")
        self.record_faults("No accessible name", unnamed)

    def check_tab_stops(self):
        remaining_count = self.run_check("startTabTracking")
        # Scroll containers are tab stops too, so a second round may be needed.
        for _ in range(2):
            for _ in range(remaining_count):
                self.press_tab()
            unvisited = self.run_check("listUnvisitedControls")
            remaining_count = len(unvisited) and len(unvisited) + 5
        self.record_faults("Not reachable by Tab", unvisited)

    def list_linked_views(self, state):
        """Yield (key, state) for each link of the open view, whose own state is `state`.

        The key is the view's name. A sub-view also has the parameter that its navigation link sets.
        """
        for href, is_in_navigation in self.run_check("listViewLinks"):
            target = dict(parse_qsl(href[1:]))
            if target.get("dataset") != state["dataset"] or "view" not in target:
                continue
            is_sub_view = is_in_navigation and target["view"] == state.get("view")
            new_names = sorted(target.keys() - state.keys() - {"page"}) if is_sub_view else []
            yield (target["view"], *new_names), target

    def walk_views(self, dataset):
        """Check each view that is reachable from the tabs of `dataset`. Return their states."""
        states = {("overview",): {"dataset": dataset, "view": "overview"}}
        queue = list(states.items())
        for key, state in queue:
            self.check_view(state)
            self.record_faults("Error message", self.run_check("listAlerts"))
            for linked_key, linked_state in self.list_linked_views(state):
                is_nested_sub_view = len(key) > 1 and len(linked_key) > 1
                if linked_key not in states and not is_nested_sub_view:
                    states[linked_key] = linked_state
                    queue.append((linked_key, linked_state))
            self.check_accessibility()
        assert {state["view"] for state in states.values()} >= REQUIRED_VIEWS
        return list(states.values())


class FirefoxWalker(Walker):
    """A Walker for a FirefoxPage, which has no locators to compute accessible names with."""

    def press_tab(self):
        self.page.press_tab()

    def check_accessibility(self):
        self.check_tab_stops()


def generate_filters(summary, rng):
    """Return filters for the dataset `summary`: a mirror or else a seat, a player, and no match."""

    def choose_value(attribute):
        return rng.choice(sorted(summary["attributes"][attribute]["commonest"]))

    if "faction" in summary["attributes"]:
        side_filter = dict.fromkeys(["is.faction", "vs.faction"], choose_value("faction"))
    else:
        side_filter = {"is.side": choose_value("side")}
    player = choose_value("player")
    # An unknown name would be refused, so the empty selection is a player against themselves.
    return [side_filter, {"is.player": player}, {"is.player": player, "vs.player": player}]


@pytest.mark.parametrize("game", ["starcraft", "chess", "draft"])
def test_every_view_works_under_random_filters(request, user, page, api, game):
    dataset = request.getfixturevalue(f"{game}_dataset")
    summary = api.get(f"/v1/datasets/{dataset}").json()
    rng = random.Random(SEED)
    with record_page_errors(page) as script_errors:
        walker = Walker(user, script_errors)
        # The views share their filters, and so their cached jobs.
        for state, view_filter in product(
            walker.walk_views(dataset), generate_filters(summary, rng)
        ):
            walker.check_view(state | view_filter)
    assert not walker.faults, "\n".join(walker.faults)


def test_the_service_views_work(user, page, chess_dataset):
    with record_page_errors(page) as script_errors:
        walker = Walker(user, script_errors)
        for view in ("jobs", "datasets"):
            walker.check_view({"view": view})
            walker.check_accessibility()
    assert not walker.faults, "\n".join(walker.faults)


def test_the_checks_detect_faults(user, page):
    walker = Walker(user, [])
    page.evaluate(
        """() => {
          const [link, button] = ["a", "button"].map((tag) => document.createElement(tag));
          link.textContent = `${undefined} games`;
          button.style.width = "500px";
          document.querySelector("main").append(link, button);
        }"""
    )
    assert walker.run_check("findInvalidText") and walker.run_check("findOverflow")
    walker.check_accessibility()
    kinds = [fault.partition(" at ")[0] for fault in walker.faults]
    assert kinds == ["No accessible name", "Not reachable by Tab"]


def test_every_view_works_in_firefox(service, draft_dataset, tmp_path):
    with launch_firefox(tmp_path) as page:
        page.add_init_script(TRACK_NAVIGATION_SCRIPT)
        walker = FirefoxWalker(PageObject(page, service.url), page.errors)
        walker.walk_views(draft_dataset)
        assert not walker.faults, "\n".join(walker.faults)
        # An uncaught exception would have been reported.
        page.evaluate("() => setTimeout(() => null.property)")
        wait_until(lambda: page.evaluate("() => true") and page.errors)
