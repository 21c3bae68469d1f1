"""Pure functions that build, update and compare manifests."""

from dataclasses import replace
from itertools import compress, islice

import numpy as np

from mining.model.games.clock import get_clock
from mining.model.games.digests import hash_game_ids
from mining.model.games.table import MAX_LISTED_LEFT_OUT, Games
from mining.model.games.version import ContentHash, combine_content_hashes, compute_version
from mining.runtime.array_types import Hashes
from mining.schema.records import Json
from worker.storage.manifests import Manifest


def create_empty_manifest(name: str, template: Games) -> Manifest:
    """Return a manifest without segments, with the sides, time unit and aliases of `template`."""
    return Manifest(
        name=name,
        kind="games",
        version="",
        sided=template.sided,
        time_unit=template.time_unit,
        aliases=template.aliases,
        segments=[],
    )


def update_version(manifest: Manifest) -> Manifest:
    """Return `manifest` with `version` recomputed from its games. Sequences keep theirs."""
    if manifest.kind == "sequences":
        return manifest
    version = compute_version(
        _compute_content_hash(manifest),
        manifest.sided,
        get_clock(manifest.time_unit),
        manifest.aliases,
        manifest.left_out,
        len(manifest.left_out) + manifest.unlisted_left_out_count,
    )
    return replace(manifest, version=version)


def add_left_out(manifest: Manifest, left_out: dict[str, str]) -> Manifest:
    """Record `left_out`, rejection reasons by game id. Beyond MAX_LISTED_LEFT_OUT, only count."""
    reasons = manifest.left_out | left_out
    overflow_count = max(0, len(reasons) - MAX_LISTED_LEFT_OUT)
    return replace(
        manifest,
        left_out=dict(islice(reasons.items(), MAX_LISTED_LEFT_OUT)),
        unlisted_left_out_count=manifest.unlisted_left_out_count + overflow_count,
    )


def remove_left_out(manifest: Manifest, id_hashes: Hashes) -> Manifest:
    """Return `manifest` without the `left_out` entries of the games with `id_hashes`."""
    is_removed = np.isin(hash_game_ids(list(manifest.left_out)), id_hashes)
    return replace(manifest, left_out=dict(compress(manifest.left_out.items(), ~is_removed)))


def add_reading_decisions(
    manifest: Manifest, decisions: Json, merged_row_count: int, skipped_row_count: int
) -> Manifest:
    """Record how a file was parsed. Decisions already in `manifest` take precedence."""
    return replace(
        manifest,
        reading_decisions=dict(decisions) | manifest.reading_decisions,
        merged_row_count=manifest.merged_row_count + merged_row_count,
        skipped_row_count=manifest.skipped_row_count + skipped_row_count,
    )


def override_decisions(manifest: Manifest, decisions: Json) -> Manifest:
    """Return `manifest` with `decisions` set, or `manifest` itself if it already has them."""
    merged = manifest.reading_decisions | decisions
    if merged == manifest.reading_decisions:
        return manifest
    return replace(manifest, reading_decisions=merged)


def has_same_games(old: Manifest, new: Manifest) -> bool:
    """Return whether `old` and `new` differ at most in game order, aliases and `left_out`."""
    if not _is_comparable(old, new):
        return old.version == new.version
    return _compute_content_hash(old).unordered == _compute_content_hash(new).unordered


def is_draw_correction(old: Manifest, new: Manifest) -> bool:
    """Return whether `new` has the games of `old`, with some missing results now draws."""
    if not _is_comparable(old, new) or _count_draws(new) <= _count_draws(old):
        return False
    return _compute_content_hash(old).ignoring_draws == _compute_content_hash(new).ignoring_draws


def _count_draws(manifest: Manifest) -> int:
    return sum(segment.draw_count for segment in manifest.segments)


def _is_comparable(old: Manifest, new: Manifest) -> bool:
    """Return whether `old` and `new` both hold games, with the same sidedness and clock."""
    return (
        old.kind == new.kind == "games"
        and old.sided == new.sided
        and get_clock(old.time_unit) == get_clock(new.time_unit)
    )


def _compute_content_hash(manifest: Manifest) -> ContentHash:
    """Combine the content hashes of the segments of `manifest`, in order."""
    return combine_content_hashes(
        segment.content_hash for segment in manifest.segments if segment.content_hash
    )
