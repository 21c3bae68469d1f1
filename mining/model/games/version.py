"""A dataset's version: a hash of everything that a result can depend on."""

from collections.abc import Iterable, Mapping

import numpy as np

from mining.model.games.attributes import Aliases
from mining.model.games.clock import Clock
from mining.model.games.column import DictionaryColumn, hash_strings
from mining.model.games.digests import hash_side_values, mix_bits
from mining.runtime.array_types import Hashes, Mask
from mining.schema import packing
from mining.schema.records import record
from mining.schema.serialization import encode_json

_MODULUS = 2**64
# Congruent to 5 modulo 8, so its multiplicative order is the maximum, 2^62.
_POLYNOMIAL_BASE = 0x9E3779B97F4A7C15
_SIDE_MULTIPLIERS = 7, 11


@record
class ContentHash:
    """Hashes of a run of games. Those of consecutive runs combine without reading the games."""

    game_count: int
    ordered: int  # A polynomial hash, which depends on the order of the games.
    unordered: int
    ignoring_draws: int  # As `unordered`, with a draw equal to no result.


def compute_content_hash(
    digests: Hashes, drawn: Mask, columns: Mapping[str, DictionaryColumn], label_hashes: Hashes
) -> ContentHash:
    """Hash games from their `digests`, `drawn` flags, attribute `columns` and `label_hashes`.

    A digest ignores draws, letter case and labels, so they are added here. Each game's hash is
    mixed before it is summed, which binds its values to its id.
    """
    attribute_hashes = label_hashes.copy()
    for name, column in columns.items():
        value_hashes = hash_strings(column.values, name)
        attribute_hashes += hash_side_values(value_hashes, column.codes, _SIDE_MULTIPLIERS)
    without_draws = mix_bits(mix_bits(digests.copy()) + attribute_hashes)
    game_hashes = mix_bits(without_draws + drawn)
    powers = np.cumprod(np.full(len(digests), _POLYNOMIAL_BASE, np.uint64))
    return ContentHash(
        game_count=len(digests),
        ordered=int((game_hashes * powers).sum()),
        unordered=int(game_hashes.sum()),
        ignoring_draws=int(without_draws.sum()),
    )


def combine_content_hashes(hashes: Iterable[ContentHash]) -> ContentHash:
    """Return the hash of the concatenated runs, however the games are divided among them."""
    game_count = ordered = unordered = ignoring_draws = 0
    for run in hashes:
        ordered += run.ordered * pow(_POLYNOMIAL_BASE, game_count, _MODULUS)
        unordered += run.unordered
        ignoring_draws += run.ignoring_draws
        game_count += run.game_count
    return ContentHash(
        game_count=game_count,
        ordered=ordered % _MODULUS,
        unordered=unordered % _MODULUS,
        ignoring_draws=ignoring_draws % _MODULUS,
    )


def compute_version(
    content: ContentHash,
    sided: bool,
    clock: Clock,
    aliases: Aliases,
    left_out: Mapping[str, str],
    left_out_count: int,
) -> str:
    """Return the dataset's version, as 32 hexadecimal digits."""
    identity = [
        content.game_count,
        content.ordered,
        sided,
        clock,
        aliases,
        left_out,
        left_out_count,
    ]
    return packing.compute_digest(encode_json(identity, sort_keys=True))
