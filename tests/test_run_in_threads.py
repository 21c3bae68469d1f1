"""`run_in_threads`: the order of outputs, progress and cancellation."""

import threading
import time

import pytest

from mining.runtime.limits import Budget
from mining.runtime.threads import run_in_threads


def report_until_cancelled(budget):
    while True:
        budget.report_progress(0)
        time.sleep(0.001)


def raise_error(_):
    raise KeyError


@pytest.mark.parametrize("thread_count", [1, 3])
def test_outputs_are_in_order_and_only_the_caller_reports_progress(thread_count):
    reporters = set()
    budget = Budget(thread_count, on_progress=lambda _: reporters.add(threading.get_ident()))
    tasks = [lambda stage, index=index: stage.report_progress(1) or index for index in range(7)]
    assert run_in_threads(tasks, budget) == list(range(7))
    assert reporters == {threading.get_ident()}


def test_an_error_of_a_task_cancels_the_others():
    with pytest.raises(KeyError):
        run_in_threads([report_until_cancelled, raise_error], Budget(2))


def test_an_error_of_the_progress_callback_cancels_all_tasks():
    with pytest.raises(KeyError):
        run_in_threads([report_until_cancelled] * 3, Budget(2, on_progress=raise_error))
