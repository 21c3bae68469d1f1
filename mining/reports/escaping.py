"""Escaping of untrusted text for terminals, and for Markdown in CommonMark, Discord and Slack.

Mentions and URLs are recognized after backslash escapes are removed, and in Slack also inside code
blocks. They are therefore split by a zero-width space, which every renderer leaves invisible.
"""

import re

ZERO_WIDTH_SPACE = "\u200b"

# Control characters, bidirectional overrides and isolates, and surrogates.
_UNPRINTABLE = re.compile(r"[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
# Each alternative matches the one character after which a zero-width space is inserted.
_ACTIVE_CHARACTER = re.compile(
    r"""
      <                                        # HTML, <@123>, <!channel>, <https://…>
    | (?<!\S)@ | @(?!\d+(?:\#\d+)?[+-]?(?:[\s)]|$))  # Any @ but an item's window, as in Lair@6+
    | &(?=\#?\w+;)                             # An entity
    | \](?=[(\[:])                             # A link, an image or a link definition
    | :(?=[^\s\d]) | (?<!\d):(?=\d)            # A URL scheme or an emoji shortcode
    | /(?=/) | \.(?=[^\W\d]{2}) | (?<=ww)w(?=\.)  # A URL without a scheme
    | \|(?=\|)                                 # A spoiler
    | `                                        # A code fence
    """,
    re.VERBOSE | re.IGNORECASE,
)
# One underscore between two letters or digits is no delimiter.
_INLINE_DELIMITER = re.compile(r"[\\*`~]|(?<![^\W_])_|_(?![^\W_])")
_BLOCK_MARKER = re.compile(r"\W|\d+[.)](?:\s|$)")


def normalize_text(text: str) -> str:
    """Return `text` on one line, with each run of whitespace and control characters as a space."""
    return " ".join(_UNPRINTABLE.sub(" ", text).split())


def escape_code_block(text: str) -> str:
    """Return `text` without mentions, links and fences, for a fenced Markdown code block."""
    return _ACTIVE_CHARACTER.sub(rf"\g<0>{ZERO_WIDTH_SPACE}", normalize_text(text))


def escape_markdown(text: str) -> str:
    """Return Markdown that renders as `text`, for a whole heading, paragraph or list item."""
    escaped = _INLINE_DELIMITER.sub(r"\\\g<0>", escape_code_block(text))
    prefix = ZERO_WIDTH_SPACE if _BLOCK_MARKER.match(escaped) else ""
    # A heading drops its final # characters.
    return prefix + escaped + (ZERO_WIDTH_SPACE if escaped.endswith("#") else "")
