"""One browser tab for all page tests: loading the page costs more than most tests do."""

import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from mining.io import synthetic
from tests.page.page_object import (
    TRACK_NAVIGATION_SCRIPT,
    XSS_PAYLOAD,
    PageObject,
    record_page_errors,
)
from tests.shared_data import DATA_DIRECTORY

expect.set_options(timeout=30_000)

DESKTOP_VIEWPORT = {"width": 1280, "height": 720}
# Clears the state that persists across views, and returns whether that succeeded. It leaves a
# fragment that no test uses, so that the next navigation always renders. It fails during a render,
# which would restore this test's focus and input in the next test.
RESET_SCRIPT = """async () => {
  const entryPoint = document.querySelector("script[type=module]");
  if (!entryPoint) return false;
  const reports = await import(new URL("upload/reports.js", entryPoint.src));
  reports.dismissFinished();
  const hasPendingUploads = reports.savedRecords().length > 0;
  sessionStorage.clear();
  document.activeElement?.blur();
  const isRendering = window.isRenderPending || document.querySelector("main[aria-busy]");
  history.replaceState(null, "", "#reset");
  return !hasPendingUploads && !isRendering;
}"""


@pytest.fixture(scope="package")
def shared_page():
    executables = map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=next(filter(None, executables)))
        context = browser.new_context(viewport=DESKTOP_VIEWPORT)
        context.add_init_script(TRACK_NAVIGATION_SCRIPT)
        yield context.new_page()


@pytest.fixture
def page(shared_page):
    """The shared tab. Fails the test on a script error, a CSP violation or an external request."""
    with record_page_errors(shared_page) as errors:
        yield shared_page
        shared_page.unroute_all(behavior="ignoreErrors")
        if shared_page.viewport_size != DESKTOP_VIEWPORT:
            shared_page.set_viewport_size(DESKTOP_VIEWPORT)
        if not shared_page.evaluate(RESET_SCRIPT):
            shared_page.goto("about:blank")
    assert not errors


@pytest.fixture
def user(page, service):
    return PageObject(page, service.url)


@pytest.fixture(scope="package")
def league_dataset(service):
    """The name of a synthetic dataset of 900 games. Tests must not modify it."""
    log = synthetic.generate_event_log(900).replace(b",Kaka,", f",{XSS_PAYLOAD},".encode())
    service.api.upload_dataset("page-league", log)
    return "page-league"


def store_real_games(service, name, relative_path):
    """Store the third-party file at `relative_path` as the dataset `name`, and return `name`."""
    if not DATA_DIRECTORY.is_dir():
        pytest.skip("needs the real games; set STRATMINE_TEST_DATA to their directory")
    service.api.upload_dataset(name, (DATA_DIRECTORY / relative_path).read_bytes())
    return name


@pytest.fixture(scope="package")
def starcraft_dataset(service):
    """The name of a dataset of a StarCraft II season. Tests must not modify it."""
    return store_real_games(service, "page-starcraft", "logs/sc2-season.csv")


@pytest.fixture(scope="package")
def chess_dataset(service):
    """The name of a dataset of 1,971 chess openings. Tests must not modify it."""
    return store_real_games(service, "page-chess", "logs/chess-openings.csv")


@pytest.fixture(scope="package")
def draft_dataset(service):
    """The name of a dataset of Oracle's Elixir's 2024 drafts. Tests must not modify it."""
    return store_real_games(service, "page-draft", "corpus/oracles_elixir_2024/oe2024.csv.gz")
