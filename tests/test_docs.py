"""The manual's links, and the glossary's worked example."""

import io
import re
from pathlib import Path

import pytest

import mining

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def read_prose(page):
    """Return the Markdown file `page` without its fenced code blocks."""
    return re.sub("```.*?```", "", page.read_text(), flags=re.DOTALL)


def list_anchors(page):
    """Return the anchors of the headings of `page`, as GitHub derives them."""
    headings = re.findall("^#+ (.*)", read_prose(page), re.MULTILINE)
    return [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_relative_links_resolve(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", read_prose(page)):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or list_anchors(target).count(anchor) == 1, f"{path}#{anchor}"


def test_the_glossary_example():
    rows = ["game,faction,result,time,action"]
    for index in range(1000):
        result = int(index < 120 or index >= 600)
        rows += [f"{index},Terran,{result},40,Barracks", f"{index},Zerg,{1 - result},50,Hatchery"]
        if index < 200:
            rows.append(f"{index},Terran,{result},90,Bunker")
    games = mining.read(io.StringIO("\n".join(rows)))
    [pattern] = mining.score(games, patterns=[[["Bunker+"]]])["patterns"]
    [action] = [
        row for row in mining.actions(games, until=300)["rows"] if row["action"] == "Bunker"
    ]
    expected_fields = {
        "support": 120,
        "dual_support": 80,
        "balance": 0.6,
        "balance_low": 0.53,
        "balance_high": 0.67,
        "decisive": 200,
        "win_rate": 0.6,
        "without": 0.5,
        "use": 0.2,
        "expected": 0.52,
        "edge": 0.08,
        "gap": 0.1,
    }
    actual_fields = {name: round((pattern | action)[name], 2) for name in expected_fields}
    assert actual_fields == expected_fields
