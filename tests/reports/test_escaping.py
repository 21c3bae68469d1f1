"""Users' text stays text in every report, and mentions no one."""

import json
import re
from html.parser import HTMLParser

import pytest
from markdown_it import MarkdownIt

from mining.analyses import ANALYSES
from mining.reports import render_result
from mining.reports.escaping import ZERO_WIDTH_SPACE, escape_markdown
from mining.reports.model import CHAT_MESSAGE_LENGTH
from mining.schema.serialization import to_json_value
from tests.reports.conftest import MARKER

PARSER = MarkdownIt("commonmark").enable(["table", "strikethrough"])
HOSTILE_NAMES = [
    "@everyone @here <@123> <@&4> <!channel> <#5>",
    "**b** _i_ __u__ ~~s~~ `c` ||x|| \\*e* &lt; :ok:",
    "[a](http://x.io) ![](//x.io) www.x.io a@x.io",
    "```\n# INJECTED\r\n- INJECTED\u2028INJECTED\x85\x1b[2J\u202e~~~",
    '"><script>x()</script><img src=x onerror=x()></svg>',
]
LINE_PREFIXES = ["# ", "> ", ">>> ", "- ", "+ ", "-# ", "1. ", "2) ", "---", "===", "[a]: b", "~~~"]
CHAT_SYNTAX = re.compile(r"@everyone|@here|<[@!#\w/]|://|www\.|\w\.io|\|\||:ok:|&lt;")
BLOCK_TYPES = {"heading", "paragraph", "bullet_list", "list_item", "fence", "inline"}
HTML_TAGS = {
    *("html", "head", "meta", "title", "style", "body", "main", "section", "h1", "h2", "p", "ul"),
    *("li", "div", "span", "table", "thead", "tbody", "tr", "th", "td", "figure", "figcaption"),
    *("svg", "g", "line", "circle", "text"),
}


class PageParser(HTMLParser):
    """Collects the tag names, the attribute names and the text of a page."""

    def __init__(self, html):
        super().__init__()
        self.tags, self.attributes, self.text = [], set(), ""
        self.feed(html)

    def handle_starttag(self, tag, attrs):
        self.tags.append(tag)
        self.attributes.update(name for name, _ in attrs)

    def handle_data(self, data):
        self.text += data


def render_with_name(kind, result, name, format):
    """Render `result` with `name` in place of every MARKER, and as the dataset's name."""
    content = {"total": len(result), "patterns": list(result)} if kind == "mine" else result
    text = json.dumps([content, to_json_value(result.spec) | {"dataset": MARKER}])
    content, spec = json.loads(text.replace(MARKER, json.dumps(name)[1:-1]))
    return render_result(kind, content, spec, result.clock, format)


def get_inline_text(tokens):
    """Assert that `tokens` have no inline markup or line break, and return their text."""
    children = [child for token in tokens for child in token.children or ()]
    assert {child.type for child in children} == {"text"}
    return "".join(child.content for child in children).replace(ZERO_WIDTH_SPACE, "")


@pytest.mark.parametrize("kind", ["mine", *ANALYSES])
def test_hostile_names_stay_text_in_markdown(get_result, kind):
    assert render_with_name(kind, get_result(kind), MARKER, "markdown").count(MARKER) > 1
    for name in HOSTILE_NAMES:
        markdown = render_with_name(kind, get_result(kind), name, "markdown")
        tokens = PARSER.parse(markdown)
        assert {re.sub("_(open|close)", "", token.type) for token in tokens} <= BLOCK_TYPES
        text = get_inline_text(tokens)
        assert not name.isprintable() or name in text
        assert not CHAT_SYNTAX.search(markdown)
        assert not re.search(
            r"^[#-] INJECTED|[\r\x1b\x85\u2028\u202e]", _strip_code(markdown), re.M
        )
        assert markdown.count("```") == 2 * sum(token.type == "fence" for token in tokens)


def _strip_code(markdown):
    return re.sub(r"```.*?```", "", markdown, flags=re.DOTALL)


@pytest.mark.parametrize("kind", ["mine", *ANALYSES])
def test_hostile_names_stay_text_in_html_and_in_a_terminal(get_result, kind):
    plain_page = PageParser(render_with_name(kind, get_result(kind), MARKER, "html"))
    assert set(plain_page.tags) <= HTML_TAGS
    assert not {"src", "href"} & plain_page.attributes
    assert not re.search(r"url\(|@import", plain_page.text)
    page = PageParser(render_with_name(kind, get_result(kind), HOSTILE_NAMES[-1], "html"))
    assert (page.tags, page.attributes) == (plain_page.tags, plain_page.attributes)
    assert HOSTILE_NAMES[-1] in page.text
    text = render_with_name(kind, get_result(kind), HOSTILE_NAMES[-2], "text")
    assert text.replace("\n", "").isprintable()


@pytest.mark.parametrize("kind", ["mine", *(kind for kind in ANALYSES if kind != "report")])
def test_markdown_fits_a_chat_message_with_names_of_any_length(get_result, kind):
    for name in ("", "*😀" * 400):
        markdown = render_with_name(kind, get_result(kind), name, "markdown")
        assert len(markdown.encode("utf-16-le")) <= 2 * CHAT_MESSAGE_LENGTH


@pytest.mark.parametrize("text", [*(f"{prefix}a" for prefix in LINE_PREFIXES), "---", "a #", "a\\"])
@pytest.mark.parametrize("container", ["", "## ", "- "])
def test_text_at_the_ends_of_a_line_starts_no_block(text, container):
    tokens = PARSER.parse(container + escape_markdown(text))
    assert [token.type for token in tokens] == [
        token.type for token in PARSER.parse(f"{container}a")
    ]
    assert get_inline_text(tokens) == text


@pytest.mark.parametrize(
    "text", ["Gen.G won 4.10", "Team_Liquid", "Kai'Sa & Nunu", "a [b] at 2:30", "Lair@6+"]
)
def test_ordinary_names_are_not_changed(text):
    assert escape_markdown(text) == text
