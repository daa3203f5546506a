import re

import pytest

from assessment.report.formats import formats_of
from assessment.report.tasks import task_report
from benchmarks.simulated_tasks import Pairs
from tests.factories.analysis import table_of
from tests.factories.r import run_script


@pytest.mark.parametrize(
    "pairs",
    [Pairs({"gradcam": 1, 'λ "x"': -0.5, "rise": 0}), Pairs({"a": 0.5, "b": 0}, raters=3, nu=0)],
)
def test_r_repeats_the_strengths_by_a_log_linear_model(pairs, tmp_path):
    report = task_report(pairs.study(1))
    said = run_script(report, tmp_path)
    gaps = re.search(r"report: (\S+) in an estimate, (\S+)% in a standard error", said)
    assert [float(gap) for gap in gaps.groups()] == pytest.approx([0, 0], abs=1e-5)
    first = next(iter(pairs.strengths))
    printed = re.search(rf"^ *{first} +(\S+) +(\S+) +(\S+)$", said, re.MULTILINE).groups()
    strength = table_of(report, "strengths")[first]["Log strength"]
    assert list(map(float, printed)) == pytest.approx(
        [strength.value, *strength.interval], abs=1e-3
    )


def test_there_is_no_script_where_a_method_won_everything():
    assert "R" not in formats_of(task_report(Pairs({"a": 60, "b": 0}, nu=0).study(1)))
