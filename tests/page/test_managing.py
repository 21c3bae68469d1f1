"""Managing datasets, aliases, downloads, jobs and API keys in the browser."""

import re

from playwright.sync_api import expect

from tests.live import Service, wait_until
from tests.page.page_object import EN_DASH, PageObject, build_event_log


def test_consecutive_alias_merges_can_be_undone(user, page, api, name):
    rows = [
        f"{game},{player},win,1,x,{map_name}\n{game},Zoe,loss,1,y,{map_name}"
        for game, (player, map_name) in enumerate(
            [("Robin", "Bay"), ("GORobin", "Baie"), ("Rob", "Bay"), ("Zoe", "Bay")]
        )
    ]
    api.upload_dataset(name, "\n".join(["game,player,result,time,action,map", *rows]).encode())

    def merge_alias(attribute, alias, canonical_name):
        page.get_by_label(f"Count this {attribute}").fill(alias)
        user.submit_text(f"As this {attribute}", canonical_name)
        expect(page.get_by_role("button", name=f"Unmerge {alias}", exact=True)).to_be_visible()

    def get_aliases():
        return api.get(f"/v1/datasets/{name}").json()["aliases"]

    user.open_view(name, "players")
    # The game of Zoe against Zoe is excluded from the player list, game list and player report.
    user.open_link(page.get_by_role("link", name=f"0{EN_DASH}3"))
    assert user.get_outcome_counts() == [3, 0, 3]
    user.open_view(name, "player", {"is.player": "Zoe"})
    expect(page.locator(".figures")).to_contain_text(f"0{EN_DASH}3")
    user.open_link("Players")
    user.click_button("Review GORobin")
    user.click_button("Merge")
    expect(page.get_by_role("link", name=f"2{EN_DASH}0")).to_be_visible()
    user.open_link("Data")
    merge_alias("player", "Robin", "Rob")
    merge_alias("map", "Baie", "Bay")
    assert get_aliases() == {"player": {"Rob": ["Robin", "GORobin"]}, "map": {"Bay": ["Baie"]}}
    for alias in ("Robin", "Baie"):
        user.click_button(f"Unmerge {alias}")
        expect(page.get_by_role("button", name=f"Unmerge {alias}", exact=True)).to_be_hidden()
    assert get_aliases() == {"player": {"Rob": ["GORobin"]}}


def test_append_delete_game_replace_and_delete_dataset(user, page, api, name):
    dataset_heading = page.locator(".name")
    api.upload_dataset(name, build_event_log("a"))
    user.open_view(name, "data")
    user.upload_files({"more.csv": build_event_log("b")})
    expect(dataset_heading).to_contain_text("2 games")
    user.open_view(name, "game", game="a")
    for button_name in ("Keep it", "Delete"):
        expect(page.get_by_role("button", name="Delete game")).to_be_enabled()
        user.click_button("Delete game")
        user.click_button(button_name)
    expect(dataset_heading).to_contain_text("1 game ")
    user.open_link("Data")
    file = {"name": "new.csv", "mimeType": "", "buffer": build_event_log("c", "d", "e")}
    page.locator("input[type=file]").last.set_input_files(file)
    user.click_button("Replace")
    expect(dataset_heading).to_contain_text("3 games")
    user.click_button("Delete dataset")
    user.click_button("Delete")
    expect(page.get_by_role("heading", name="Datasets")).to_be_visible()
    assert api.get(f"/v1/datasets/{name}").status_code == 404


def test_download_shows_one_error_and_ignores_double_click(user, page, api, name):
    api.upload_dataset(name, build_event_log("a"))
    user.open_view(name, "data")
    export, export_requests = page.get_by_role("button", name="Export CSV"), []
    page.route("**/export?*", lambda route: route.abort(), times=2)
    for _ in range(2):
        export.click()
        expect(export).to_be_enabled()
    expect(page.get_by_role("alert")).to_have_count(1)
    page.on("request", lambda request: "/export" in request.url and export_requests.append(request))
    with page.expect_download() as download:
        export.dblclick(delay=80)
    assert "Scout" in download.value.path().read_text()
    assert len(export_requests) == 1 and not page.get_by_role("alert").count()


def test_jobs_are_canceled_by_button_and_by_navigation(user, page, api, name):
    def get_statuses():
        return [job["status"] for job in api.get(f"/v1/jobs?dataset={name}").json()["jobs"]]

    def start_endless_search():
        page.goto(f"{user.url}/#dataset={name}&least=1&contains=1&condense=maximal&items=39")
        expect(page.locator(".progress")).to_contain_text(re.compile(r"Searching.* · 0:0\d"))

    api.upload_dataset(name, b"1 -1 2 -1 " * 40 + b"-2")
    start_endless_search()
    user.click_button("Cancel")
    expect(page.get_by_role("alert")).to_contain_text("Canceled")
    user.click_button("Try again")
    wait_until(lambda: get_statuses() == ["running"])
    user.open_link("Data")
    wait_until(lambda: get_statuses() == ["canceled"])

    api.submit_job(dataset=name, min_count=1, contains=["1"], condense="maximal", max_items=39)
    user.open_view(view="jobs")
    row = user.get_section("Now").get_by_role("row", name=name)
    row.get_by_role("button", name="Cancel").click()
    expect(row).to_be_hidden()
    assert set(get_statuses()) == {"canceled"}


def test_a_search_keeps_running_while_jobs_is_open(user, page, api, name):
    def get_statuses():
        return [job["status"] for job in api.get(f"/v1/jobs?dataset={name}").json()["jobs"]]

    api.upload_dataset(name, b"1 -1 2 -1 " * 40 + b"-2")
    page.goto(f"{user.url}/#dataset={name}&least=1&contains=1&condense=maximal&items=39")
    expect(page.locator(".progress")).to_contain_text(re.compile(r"Searching.* · 0:0\d"))
    user.open_link(page.get_by_role("link", name="Jobs"))
    # Twice the grace period after which the page cancels an abandoned job.
    page.wait_for_timeout(2000)
    expect(user.get_section("Now").get_by_role("row", name=name)).to_contain_text("Running")
    assert get_statuses() == ["running"]
    user.open_link("Datasets")
    wait_until(lambda: get_statuses() == ["canceled"])


def test_jobs_reports_an_outage_and_recovers(user, page):
    user.open_view(view="jobs")
    page.route("**/v1/jobs?*", lambda route: route.abort())
    expect(page.get_by_role("alert")).to_contain_text("The service is not answering")
    page.unroute("**/v1/jobs?*")
    expect(page.get_by_role("alert")).to_be_hidden()
    expect(page.get_by_text("Nothing is running")).to_be_visible()


def test_queued_job_shows_its_status(user, page, league_dataset):
    queued = {"id": "1", "kind": "mine", "status": "queued", "progress": 0, "spec": {}}
    polls = []
    page.route("**/v1/jobs?wait*", lambda route: route.fulfill(status=202, json=queued))
    page.route("**/v1/jobs/1?*", lambda route: polls.append(route))
    page.goto(f"{user.url}/#dataset={league_dataset}&view=patterns")
    expect(page.locator(".progress")).to_contain_text("Waiting for other jobs to end")


def test_keys_and_retries_work_on_the_first_view(page):
    with Service(read_keys="r" * 20, write_keys="w" * 20) as service:
        user = PageObject(page, service.url)
        page.route("**/v1/datasets?*", lambda route: route.abort(), times=1)
        page.goto(service.url)
        user.click_button("Try again")
        user.submit_text("API key", "r" * 20)
        page.route("**/v1/datasets/cup?*", lambda route: route.abort(), times=1)
        user.upload_files({"cup.csv": build_event_log("a")})
        user.click_button("Try again")
        user.submit_text("API key", "mistyped")
        expect(page.get_by_role("alert")).to_contain_text("That key was not accepted")
        assert page.evaluate("sessionStorage.getItem('key')") == "r" * 20
        user.submit_text("API key", "w" * 20)
        user.expect_reports("Added 1 game to cup")
        user.open_link("cup")
        assert "www" not in page.url
        page.goto("about:blank")
