"""The preview of an upload: the service's reading, its alternatives, joins and conflicts."""

import gzip
import json

import pytest
from playwright.sync_api import expect

from tests.page.page_object import PHONE_VIEWPORT, XSS_PAYLOAD, build_event_log

HAS_OVERFLOW_SCRIPT = "() => document.documentElement.scrollWidth > innerWidth"


def open_preview(user, page, files):
    user.open_view()
    page.get_by_label("Preview tables first").check()
    user.upload_files(files)


def apply_mapping(user, page, mapping):
    """Type `mapping` into the JSON editor, and preview it."""
    if page.locator(".mapping-editor").get_attribute("open") is None:
        page.get_by_text("Edit the mapping", exact=True).click()
    page.get_by_label("Mapping as JSON").fill(json.dumps(mapping))
    expect(page.get_by_role("button", name="Store it")).to_have_count(0)
    user.click_button("Preview this mapping")


@pytest.mark.parametrize("encode", [bytes, gzip.compress], ids=["request", "job"])
def test_the_preview_shows_sample_games_and_stores_nothing(user, page, api, name, encode):
    log = build_event_log("a", "b").replace(b"Scout", XSS_PAYLOAD.encode())
    page.set_viewport_size(PHONE_VIEWPORT)
    open_preview(user, page, {f"{name}.csv": encode(log)})
    expect(page.locator(".reports .figures")).to_contain_text("Games2Players2")
    expect(page.locator(".sample-games tbody tr")).to_have_text(
        [f"{id}Won Ann{XSS_PAYLOAD}Lost BobWall" for id in "ab"]
    )
    assert not page.evaluate(HAS_OVERFLOW_SCRIPT)
    user.click_button("Skip")
    user.expect_reports("You skipped it")
    assert api.get(f"/v1/datasets/{name}").status_code == 404


def test_the_mapping_can_be_edited_as_json(user, page, api, name):
    table = b"Partie,Wer,result,Zug\na,Ann,win,x\na,Bob,loss,y\n"
    mapping = {"game": "Partie", "player": "Wer", "action": "Zug"}
    open_preview(user, page, {f"{name}.csv": table})
    apply_mapping(user, page, mapping | {"action": "Missing"})
    expect(page.get_by_role("alert")).to_contain_text("Missing")
    apply_mapping(user, page, mapping)
    expect(page.locator(".mapping")).to_contain_text("Actions“Zug”")
    user.click_button("Store it")
    user.expect_reports("Added 1 game")
    assert api.get(f"/v1/datasets/{name}").json()["columns"].items() >= mapping.items()


def test_a_candidate_of_a_refusal_can_be_chosen(user, page, api, name):
    """The refusal is mocked, so that the test does not depend on what inference finds ambiguous."""
    table = b"game,player,result,x,y\na,Ann,win,Scout,Red\na,Bob,loss,Wall,Blue\n"
    problem = {
        "code": "invalid_data",
        "detail": "Two readings fit.",
        "cause": "Two readings fit.",
        "remedy": {"code": "set_option", "values": {"option": "columns"}},
        "errors": {"columns": [json.dumps({"action": title}) for title in "xy"]},
    }
    page.route(
        f"**/v1/datasets/{name}?*", lambda route: route.fulfill(status=422, json=problem), times=1
    )
    user.open_view()
    user.upload_files({f"{name}.csv": table})
    expect(page.get_by_role("radio", name="Actions: “x”")).to_be_checked()
    expect(page.locator(".sample-games")).to_contain_text("Scout")
    page.get_by_role("radio", name="Actions: “y”").click()
    expect(page.locator(".sample-games")).to_contain_text("Red")
    expect(page.get_by_role("radio", name="Actions: “y”")).to_be_focused()
    user.click_button("Store it")
    user.expect_reports("Added 1 game")
    assert api.get(f"/v1/datasets/{name}").json()["columns"]["action"] == "y"


def test_a_changed_game_can_replace_the_stored_one(user, page, api, name):
    api.upload_dataset(name, build_event_log("a", "b"))
    user.open_view()
    user.upload_files({f"{name}.csv": build_event_log("a", "b").replace(b"Wall", b"Gate", 1)})
    user.click_button("Add to it")
    page.get_by_label("If a game has changed").select_option("replace")
    user.expect_reports("This adds 0 games, replaces 1 and skips 1")
    user.click_button("Store it")
    user.expect_reports("Replaced 1 stored game")
    assert "Gate" in api.get(f"/v1/datasets/{name}/games/a").text


def test_tables_with_different_columns_are_offered_as_one_dataset(user, page, api, name):
    files = {
        f"{name}.csv": b"match,map\n1,Dunes\n2,Reef\n",
        "picks.csv": b"match,player,won,hero\n1,Ann,1,Axe\n1,Bob,0,Io\n2,Ann,0,Io\n2,Bob,1,Axe\n",
    }
    picks = {"game": "match", "player": "player", "result": "won", "action": "hero"}
    user.open_view()
    user.upload_files(files)
    user.click_button("Join them")
    mapping = {"table": f"{name}.csv", "game": "match", "join": {"picks.csv": picks}}
    apply_mapping(user, page, mapping)
    expect(page.locator(".mapping")).to_contain_text("Table “picks.csv”")
    user.click_button("Store it")
    user.expect_reports(f"Added 2 games to {name}.")
    assert api.get(f"/v1/datasets/{name}/games/2").json()["attributes"]["map"] == "Reef"


def test_pgn_and_json_lines_can_be_imported_one_by_one(user, name):
    rows = [("Ann", "win", "Scout"), ("Bob", "loss", "Wall")]
    objects = [
        dict(zip(("player", "result", "action"), row, strict=True), game="a") for row in rows
    ]
    files = {
        f"{name}-1.pgn": b'[White "Ann"]\n[Black "Bob"]\n[Result "1-0"]\n\n1. e4 e5 2. Nf3 1-0\n',
        f"{name}-2.jsonl": "\n".join(map(json.dumps, objects)).encode(),
    }
    user.open_view()
    user.upload_files(files)
    user.click_button("Import them one by one")
    user.expect_reports(f"Added 1 game to {name}-1.", f"Added 1 game to {name}-2.")


def test_an_error_after_storing_is_focused_and_in_view(user, page, name):
    page.set_viewport_size(PHONE_VIEWPORT)
    open_preview(user, page, {f"{name}.csv": build_event_log(*"abcde")})
    page.get_by_text("Edit the mapping", exact=True).click()
    problem = {"code": "conflict", "detail": "The upload was refused."}
    page.route(f"**/v1/datasets/{name}?*", lambda route: route.fulfill(status=409, json=problem))
    user.click_button("Store it")
    alert = page.get_by_role("alert").filter(has_text=problem["detail"])
    expect(alert).to_be_focused()
    expect(alert).to_be_in_viewport(ratio=1)


def test_edited_roles_survive_a_change_of_option_or_reading(user, page, name):
    table = b"game,player,result,action,hero\na,Ann,win,Scout,Axe\na,Bob,loss,Wall,Io\n"
    mapping = {"game": "game", "player": "player", "result": "result", "action": "hero"}
    editor, sample_games = page.get_by_label("Mapping as JSON"), page.locator(".sample-games")
    open_preview(user, page, {f"{name}.csv": table})
    page.get_by_text("Edit the mapping", exact=True).click()
    editor.fill('{"game": "unfinis')
    with page.expect_response("**/v1/datasets/*charset=cp1252*"):
        page.get_by_label("Text encoding").select_option("cp1252")
    expect(page.get_by_label("Text encoding")).to_be_focused()
    expect(editor).to_have_value('{"game": "unfinis')
    editor.fill(json.dumps(mapping))
    user.click_button("Preview this mapping")
    expect(sample_games).to_contain_text("Axe")
    page.get_by_role("radio").first.click()
    expect(sample_games).to_contain_text("Scout")
    page.get_by_role("radio").last.click()
    expect(page.locator(".mapping")).to_contain_text("Actions“hero”")
