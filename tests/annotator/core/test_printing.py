from annotator.core.printing import print_report
from assessment.report.model import Grid, Report, Section


def test_a_caution_is_printed_once_above_its_tables(capsys):
    section = Section("Metrics", caution="Raters hardly agree.")
    for key in ("first", "second"):
        section.add(Grid(key, key, ["Metric", "Items"], [["CH", 3]]))
    parts = {"notices": [], "findings": [], "sections": [section], "methods": "", "raw": bytes}
    print_report(Report(title="Study", **parts))
    before, after = capsys.readouterr().out.split("Raters hardly agree.")
    assert "[first]" in after
    assert "[first]" not in before
