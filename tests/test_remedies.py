import pytest

import mining
from mining.parsing.cells import BadCell
from mining.parsing.dates import normalize_dates
from mining.runtime.limits import SHRINK_JOB_ADVICE


@pytest.mark.parametrize(
    ("limits", "cause"),
    [
        ({"seconds": -1}, "The job ran past its limit of -1 s."),
        ({"patterns": 1}, "More than 1 patterns match."),
        ({"memory_bytes": 1}, "The job needs more than 0 MB."),
    ],
)
def test_limit_error_separates_cause_and_remedy(limits, cause):
    with pytest.raises(mining.StratmineError) as caught:
        mining.mine([list("abc")], min_count=1, budget=mining.Budget(**limits))
    error = caught.value
    assert (error.cause, error.remedy.code) == (cause, "shrink_job")
    assert error.detail == f"{cause} {SHRINK_JOB_ADVICE}"


def test_other_advice_has_another_remedy_code():
    with pytest.raises(mining.StratmineError, match=r"s\. Send less\.$") as caught:
        mining.Budget(seconds=-1, advice="Send less.").report_progress(0)
    assert caught.value.remedy.code == "reduce_input"


@pytest.mark.parametrize(
    ("cell", "order", "cause", "advice"),
    [
        ("01/02/2024", None, "could be day first or month first", "Set `dates` to dmy or mdy"),
        ("01/13/2024", "dmy", "is not a date in the order dmy", "Check `dates`"),
    ],
)
def test_bad_date_names_the_option(cell, order, cause, advice):
    with pytest.raises(BadCell) as caught:
        normalize_dates([cell], order)
    error = caught.value
    assert (error.cause, error.reason) == (cause, f"{cause}. {advice}")
    assert (error.remedy.code, error.remedy.values) == ("set_option", {"option": "dates"})
