"""Child tables that belong to one side by their path, such as `home.picks` and `away.picks`."""

from collections.abc import Iterable, Mapping

from mining.model.games.column_names import split_words


def assign_tables_to_sides(
    table_names: Iterable[str], titles_by_side: Mapping[str, list[str]]
) -> dict[str, str]:
    """Return the side of each table whose name differs from another's only by naming that side.

    A side is named by a word of its name, or by one that all of its `titles_by_side` have.
    Without its counterpart, a table such as `home_runs` has no side.
    """
    side_words: dict[str, set[str]] = {}
    for side, titles in titles_by_side.items():
        title_words = [set(split_words(title)) for title in titles] or [set()]
        side_words[side] = set(split_words(side)) | set.intersection(*title_words)
    if len(side_words) != 2:
        return {}
    first_words, second_words = side_words.values()
    markers = first_words ^ second_words
    sides_by_stem: dict[tuple[str, ...], dict[str, str]] = {}
    for name in table_names:
        words = split_words(name)
        sides = [side for side, own in side_words.items() if own & markers & set(words)]
        if len(sides) == 1:
            stem = tuple(word for word in words if word not in markers)
            sides_by_stem.setdefault(stem, {})[name] = sides[0]
    return {
        name: side
        for sides in sides_by_stem.values()
        if len(set(sides.values())) == 2
        for name, side in sides.items()
    }
