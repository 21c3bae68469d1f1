"""The page object that the browser tests drive, and their shared inputs."""

import re
from contextlib import ExitStack, contextmanager
from urllib.parse import urlencode

from playwright.sync_api import expect

XSS_PAYLOAD = "<img src=x onerror=alert(1)>"
EN_DASH = "\N{EN DASH}"
PHONE_VIEWPORT = {"width": 360, "height": 740}

# `hashchange` starts a render one task after the navigation. Until then, the previous view is
# still displayed and not marked as busy.
TRACK_NAVIGATION_SCRIPT = """
navigation.addEventListener("navigate", (event) => {
  if (event.hashChange) window.isRenderPending = true;
});
addEventListener("hashchange", () => (window.isRenderPending = false));
"""
IS_RENDERED_SCRIPT = """() =>
  !window.isRenderPending &&
  document.querySelector("main:not([aria-busy]) :is(section, .answer)") !== null"""


def parse_integers(text):
    """Return the integers in `text`, which may have thousands separators."""
    return [int(number.replace(",", "")) for number in re.findall(r"\d[\d,]*", text)]


def build_event_log(*game_ids):
    """Return a CSV event log, as bytes, in which Ann beats Bob in each of `game_ids`."""
    rows = (f"{game},Ann,win,1,Scout\n{game},Bob,loss,2,Wall\n" for game in game_ids)
    return "".join(["game,player,result,time,action\n", *rows]).encode()


@contextmanager
def record_page_errors(page):
    """Yield a list that receives `page`'s script errors, CSP violations and external requests."""
    errors = []

    def record_console_error(message):
        if message.type == "error" and "Failed to load resource" not in message.text:
            errors.append(message.text)

    def record_external_request(request):
        if "//127.0.0.1:" not in request.url:
            errors.append(request.url)

    with ExitStack() as listeners:
        for event, listener in {
            "pageerror": lambda error: errors.append(error),
            "console": record_console_error,
            "request": record_external_request,
        }.items():
            page.on(event, listener)
            listeners.callback(page.remove_listener, event, listener)
        yield errors


class PageObject:
    """User actions on the Playwright `page` for the service at `url`.

    Methods that navigate return once the new view is rendered. They require
    `TRACK_NAVIGATION_SCRIPT` as an init script of the page's context.
    """

    def __init__(self, page, url):
        self.page, self.url = page, url

    def wait_until_rendered(self):
        """Wait until the view for the current URL has loaded all of its sections."""
        # Locators poll with a backoff of up to 500 ms.
        self.page.wait_for_function(IS_RENDERED_SCRIPT, polling=20)

    def open_view(self, dataset=None, view=None, filters=(), **state):
        """Open `view` of `dataset`, with `filters` and `state` in the URL fragment."""
        state = {"dataset": dataset, "view": view, **dict(filters), **state}
        fragment = urlencode({key: value for key, value in state.items() if value})
        self.page.goto(f"{self.url}/#{fragment}")
        self.wait_until_rendered()

    def open_link(self, link):
        """Activate `link`, a locator or an accessible name, with the keyboard."""
        if isinstance(link, str):
            link = self.page.get_by_role("link", name=link, exact=True)
        link.first.press("Enter")
        self.wait_until_rendered()

    def load_previous_view(self):
        """Go back one entry in the browser history."""
        self.page.go_back()
        self.wait_until_rendered()

    def click_button(self, name):
        """Activate the first button with the accessible `name`, with the keyboard."""
        self.page.get_by_role("button", name=name, exact=True).first.press("Enter")

    def submit_text(self, label, text):
        """Fill the input that has `label` with `text`, and submit its form."""
        field = self.page.get_by_label(label, exact=True)
        field.fill(text)
        field.press("Enter")
        self.wait_until_rendered()

    def select_choice(self, label, option):
        """Select the text `option` in the drop-down list that has `label`."""
        self.page.get_by_label(label, exact=True).select_option(label=option)
        self.wait_until_rendered()

    def get_section(self, title):
        """Return the locator of the section with the heading `title`."""
        return self.page.locator("section", has=self.page.get_by_role("heading", name=title))

    def get_outcome_counts(self):
        """Return the game list's counts: [total, wins, draws (omitted if zero), losses]."""
        return parse_integers(self.page.get_by_role("navigation", name="Results").inner_text())

    def upload_files(self, files):
        """Select `files`, a mapping from file name to bytes, in the first file input."""
        payloads = [{"name": name, "mimeType": "", "buffer": data} for name, data in files.items()]
        self.page.locator("input[type=file]").first.set_input_files(payloads)

    def drop_directory(self, path):
        """Drag the directory at `path` onto the drop zone, through the DevTools protocol."""
        box = self.page.locator(".drop").bounding_box()
        session = self.page.context.new_cdp_session(self.page)
        data = {"items": [], "files": [str(path)], "dragOperationsMask": 1}
        position = {"x": box["x"] + 20, "y": box["y"] + 20}
        for event_type in ("dragEnter", "dragOver", "drop"):
            session.send("Input.dispatchDragEvent", {"type": event_type, "data": data, **position})

    def expect_reports(self, *texts):
        """Assert that there is exactly one upload report containing each of `texts`, in order."""
        expect(self.page.locator(".reports > li")).to_contain_text(list(texts))
        expect(self.page.locator(".reports > li")).to_have_count(len(texts))
