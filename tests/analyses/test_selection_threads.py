"""The result of `imbalances` does not depend on threads, matrix formats, batches or rounding."""

import io
from itertools import count

import mining
from mining.inference import forward_pass, selection
from mining.inference.selection_basis import SelectionBasis
from mining.runtime import row_blocks, threads
from mining.runtime.limits import Budget
from tests import drafts


def test_threaded_sparse_selection_equals_sequential_dense_selection(monkeypatch):
    games = drafts.generate_drafts(4000, 0)
    with monkeypatch.context() as patch:
        patch.setattr(selection, "_MAX_SPARSE_DENSITY", 0)
        patch.setattr(forward_pass, "_BATCH_CANDIDATES", 10**6)
        expected = mining.imbalances(games, budget=Budget(1))
    assert len(expected["patterns"]) > 3
    monkeypatch.setattr(selection, "_MAX_SPARSE_DENSITY", 1)
    monkeypatch.setattr(threads, "_MIN_THREADED_GAMES", 0)
    monkeypatch.setattr(row_blocks, "MIN_BLOCK_ENTRIES", 2000)
    monkeypatch.setattr(forward_pass, "_BATCH_CANDIDATES", forward_pass.EXACT_TESTS_PER_ROUND)
    monkeypatch.setattr(forward_pass, "_CACHE_CELLS", 0)
    monkeypatch.setattr(forward_pass, "_MIN_CACHED_REGRESSIONS", 0)
    assert mining.imbalances(games, budget=Budget(3)) == expected


def test_rounding_errors_do_not_choose_between_patterns_with_equal_contrasts(monkeypatch):
    lines = drafts.generate_draft_log(2000).splitlines()
    lines += [line.replace(b"Hero00", b"Copy00") for line in lines if b"Hero00" in line]
    games = mining.read(io.BytesIO(b"\n".join(lines)))
    expected = mining.imbalances(games, max_items=1)
    compute_z, call_counter = SelectionBasis.compute_adjusted_z, count()

    def compute_perturbed_z(basis, candidate):
        return compute_z(basis, candidate) * (1 + 1e-13 * next(call_counter))

    monkeypatch.setattr(SelectionBasis, "compute_adjusted_z", compute_perturbed_z)
    assert mining.imbalances(games, max_items=1) == expected
