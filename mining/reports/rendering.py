"""Rendering a document with the templates, as terminal text, Markdown or HTML."""

import textwrap
from functools import cache, partial

import jinja2

from mining.reports.chart_axes import Axis
from mining.reports.escaping import escape_code_block, escape_markdown, normalize_text
from mining.reports.model import Document, IntervalChart, LineChart
from mining.reports.table_layout import format_table_lines
from mining.reports.truncation import fit_document, limit_entries, map_blocks, remove_empty_parts

MAX_BLOCK_ENTRIES = 1000
TERMINAL_WIDTH = 100
TERMINAL_TABLE_WIDTH = 120
# A code block of this width does not wrap in a desktop chat client.
CHAT_TABLE_WIDTH = 80


def _wrap_text(text: str, prefix: str = "") -> str:
    """Wrap `text` to TERMINAL_WIDTH after `prefix`, with a hanging indent."""
    return textwrap.fill(
        normalize_text(text),
        TERMINAL_WIDTH,
        initial_indent=prefix,
        subsequent_indent=" " * len(prefix),
        break_long_words=False,
        break_on_hyphens=False,
    )


@cache
def _create_environment() -> jinja2.Environment:
    """Return the Jinja environment of the templates. It autoescapes only HTML."""
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("mining.reports"),
        autoescape=jinja2.select_autoescape(["html.jinja"]),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters.update(
        block_type=lambda block: type(block).__name__,
        axis=Axis.from_chart,
        plain=normalize_text,
        wrap=_wrap_text,
        markdown=escape_markdown,
        terminal_lines=partial(
            format_table_lines, max_width=TERMINAL_TABLE_WIDTH, escape=normalize_text
        ),
        chat_lines=partial(
            format_table_lines, max_width=CHAT_TABLE_WIDTH, escape=escape_code_block
        ),
    )
    return environment


def render_document(document: Document, format: str) -> str:
    """Render `document` in `format`: "text", "markdown" or "html"."""
    template = _create_environment().get_template(f"report.{format}.jinja")

    def render_template(content: Document) -> str:
        return template.render(document=content)

    document = map_blocks(document, partial(limit_entries, max_count=MAX_BLOCK_ENTRIES))
    if format != "html":
        document = map_blocks(
            document, lambda block: None if isinstance(block, IntervalChart | LineChart) else block
        )
    document = remove_empty_parts(document, with_details=format != "markdown")
    if format == "markdown" and document.max_markdown_length:
        return fit_document(document, render_template, document.max_markdown_length)
    return render_template(document)
