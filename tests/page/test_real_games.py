"""End-to-end tests on third-party games: from an upload to a finding and its games."""

import re
import shutil

from playwright.sync_api import expect

from tests.page.page_object import EN_DASH, parse_integers
from tests.shared_data import DATA_DIRECTORY, needs_data

pytestmark = needs_data


def store_table(user, name, file, charset=None):
    """Upload the third-party table `file` as the dataset `name`, and open that dataset."""
    user.open_view()
    user.page.get_by_label("Preview tables first").check()
    user.upload_files({f"{name}.csv": (DATA_DIRECTORY / file).read_bytes()})
    if charset:
        user.page.get_by_label("Text encoding").select_option(charset)
    user.click_button("Store it")
    user.open_link(f"Open {name} →")


def test_league_of_legends(user, page, name):
    store_table(user, name, "tables/lol-matches.csv")
    expect(user.get_section("Who wins")).to_contain_text(f"4,146{EN_DASH}3,474")
    user.open_link(
        user.get_section("What stands out").get_by_role("link", name="won 375, lost 263")
    )
    assert user.get_outcome_counts() == [638, 375, 263]
    user.open_link(page.locator("td a"))
    expect(page.locator(".builds")).to_contain_text("Malzahar")
    user.open_link(page.locator(".builds a"))
    expect(page.locator(".who").first).to_contain_text("s team")


def test_chess(user, page, name):
    store_table(user, name, "tables/chess-kasparov.csv", charset="cp1252")
    user.open_link(f"857{EN_DASH}869{EN_DASH}401 2,127 games")
    assert user.get_outcome_counts() == [2127, 857, 869, 401]


def test_starcraft_replays(user, page, name, tmp_path):
    replays = sorted((DATA_DIRECTORY / "replays/tournament").rglob("*.SC2Replay"))[:4]
    (tmp_path / name).mkdir()
    for index, replay in enumerate(replays):
        shutil.copy(replay, tmp_path / name / f"{index}.SC2Replay")

    def report_job_as_running(route):
        if "wait=" not in route.request.url:
            route.fulfill(json=route.fetch().json() | {"status": "running"})

    user.open_view()
    # The import often ends before the first poll, so keep it running until the reload.
    page.route("**/v1/jobs/*", report_job_as_running)
    user.drop_directory(tmp_path / name)
    expect(page.get_by_text("of 4 files")).to_be_visible()
    page.unroute("**/v1/jobs/*")
    page.reload()
    user.expect_reports("Added 4 games")
    user.open_view(name, "openings")
    record = page.get_by_role("link", name=re.compile(rf"^\d{EN_DASH}\d \d games?")).first
    expected = parse_integers(record.inner_text())[:2]
    user.open_link(record)
    assert user.get_outcome_counts()[1:] == expected
    user.open_link(page.locator("td a"))
    with page.expect_download() as download:
        user.click_button("Download replay")
    assert download.value.path().read_bytes() in [replay.read_bytes() for replay in replays]
