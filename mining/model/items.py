"""Items, and their names: `Action[=level][@window][#occurrence][side]`."""

import re
from collections.abc import Collection, Container
from typing import NamedTuple

from mining.runtime.errors import InvalidData
from mining.runtime.limits import MAX_NAME_LENGTH

_OPPOSITE_SIDES = {"+": "-", "-": "+"}
# Any integer of this length fits in an int64.
_MAX_DIGITS = 18
# In the order in which they are stripped from the end of a name.
_SUFFIX_PATTERNS = {
    "side": re.compile(r"([+-])$"),
    "occurrence": re.compile(rf"#(\d{{1,{_MAX_DIGITS}}})$", re.ASCII),
    "window": re.compile(rf"@(\d{{1,{_MAX_DIGITS}}})$", re.ASCII),
    "level": re.compile(r"=([^=]+)$"),
}
_CONTROL_CHARACTER = re.compile(r"[\x00-\x1f\x7f]")


class Item(NamedTuple):
    """An action with optional qualifiers. Items sort by name. In a filter, None is a wildcard."""

    name: str
    action: str
    level: int | str | None = None
    window: int | None = None
    occurrence: int | None = None
    side: str | None = None

    @property
    def is_serialized_by_name(self) -> bool:
        """JSON shows only `name`. See `mining.schema.serialization.serialize`."""
        return True

    @classmethod
    def from_parts(
        cls,
        action: str,
        level: int | str | None = None,
        window: int | None = None,
        occurrence: int | None = None,
        side: str | None = None,
    ) -> Item:
        """Return the item with these fields, and the name formatted from them."""
        name = (
            f"{action}{'' if level is None else f'={level}'}"
            f"{'' if window is None else f'@{window}'}"
            f"{'' if occurrence is None else f'#{occurrence}'}{side or ''}"
        )
        return cls(name, action, level, window, occurrence, side)

    @classmethod
    def from_name(
        cls, name: str, sided: bool, actions: Container[str] = (), is_whole: bool = False
    ) -> Item:
        """Parse the user input `name` into an action and its suffixes.

        Stripping stops at a member of `actions`, since an action such as e8=Q or Nf3+ may look
        suffixed. `is_whole` says that a final + or - is the side even then.
        """
        action, qualifiers = name, {}
        for field, pattern in _SUFFIX_PATTERNS.items():
            match = pattern.search(action, 1) if sided or field != "side" else None
            if match and (action not in actions or (is_whole and field == "side")):
                action, text = action[: match.start()], match[1]
                is_integer = text.isdecimal() and len(text) <= _MAX_DIGITS
                qualifiers[field] = int(text) if is_integer else text
        return cls(name, action, **qualifiers)  # type: ignore[arg-type]

    @property
    def stem(self) -> str:
        """The name without the side."""
        return self.name[:-1] if self.side else self.name

    def replace_side(self, side: str) -> Item:
        """Return this item on `side`, "+" or "-"."""
        return Item(self.stem + side, self.action, self.level, self.window, self.occurrence, side)

    def to_dual(self) -> Item:
        """Return this item on the opposite side."""
        assert self.side
        return self.replace_side(_OPPOSITE_SIDES[self.side])

    def remove_window(self) -> Item:
        """Return this item without its `@window` suffix."""
        if self.window is None:
            return self
        return Item.from_parts(self.action, self.level, None, self.occurrence, self.side)

    def is_generalization_of(self, other: Item) -> bool:
        """Return whether `other` has the same action, and every qualifier that this item has."""
        pairs = zip(self[1:], other[1:], strict=True)
        return all(expected is None or expected == actual for expected, actual in pairs)


# A pattern: its itemsets in order.
Steps = list[list[Item]]


def compute_dual_steps(steps: Steps) -> Steps:
    """Return the pattern `steps` with + and - swapped, and each itemset sorted."""
    return [sorted(item.to_dual() for item in step) for step in steps]


def has_side_suffix(name: str) -> bool:
    """Return whether `name` ends in + or -, after at least one other character."""
    return len(name) > 1 and name[-1] in _OPPOSITE_SIDES


def check_names(names: Collection[str]) -> None:
    """Raise InvalidData if any of `names` is empty, is too long, or has a control character."""
    # The fast path checks all names at once.
    lengths = set(map(len, names))
    if (
        0 not in lengths
        and max(lengths, default=0) <= MAX_NAME_LENGTH
        and not _CONTROL_CHARACTER.search("".join(names))
    ):
        return
    for name in names:
        if not name or len(name) > MAX_NAME_LENGTH or _CONTROL_CHARACTER.search(name):
            raise InvalidData(
                f"The name {name[:40]!r} is not usable: a name has 1 to {MAX_NAME_LENGTH} "
                "characters, with no tab, line break or other control character."
            )
