"""Strengths of methods from your own table of paired comparisons."""

from dataclasses import replace
from typing import Any

from assessment.analysis import Analysis, Source, open_source
from assessment.files.csv_export import write_csv
from assessment.files.ratings.pair_tables import PairColumns, PairTable, read_pairs
from assessment.files.ratings.table_options import TableOptions
from assessment.language import gettext as _
from assessment.report.methods import comparison_methods, rating_notices
from assessment.report.model import Report
from assessment.report.opening import opening_of
from assessment.report.tasks.pairwise import evidence_of, preference_methods, preference_sections
from assessment.report.tasks.preferred_metrics import metrics_section
from assessment.statistics.inference.preferences import Preferences, Ranking, rank


def compare_pairs(
    source: Source,
    *,
    left: str = "left",
    right: str = "right",
    choice: str = "choice",
    side_bias: bool = True,
    **options: Any,
) -> Analysis:
    r"""Bradley–Terry strengths from a table with a row for each comparison.

    `choice` holds left, right or tie, or the winner's name. The other options are those of
    `TableOptions`, such as `rater` and `item`.

    >>> from assessment.analysis import Upload
    >>> rows = b"left,right,choice\n" + b"a,b,left\nb,a,right\n" * 3 + b"a,b,right\nb,a,left\n"
    >>> round(compare_pairs(Upload("pairs.csv", rows)).figures["strengths"]["a"], 3)
    0.549
    """
    opened = open_source(
        source, TableOptions(**{"layout": "long", **options}), titles=(left, right, choice)
    )
    table = read_pairs(opened, PairColumns(left, right, choice))
    given = Preferences.of(table.question, table.study.main)
    ranking = rank(given, side_bias=side_bias)
    return Analysis(
        lambda: _figures(table, given, ranking), lambda _brief: _report(table, given, ranking)
    )


def _figures(table: PairTable, given: Preferences, ranking: Ranking) -> dict[str, Any]:
    strengths = ranking.strengths.items()
    reasons = {name: figure.reason for name, figure in strengths if figure.reason}
    shares = (given.record(rival, given.meeting(rival))[0] for rival in range(len(given.rivals)))
    return {
        **table.reading.keyed,
        "read_as": " ".join(table.sentences),
        "notices": [*rating_notices(table.study), *table.notices],
        "comparisons": len(given.left),
        "strengths": {name: figure.value for name, figure in strengths},
        "strengths_ci": {
            name: figure.interval and list(figure.interval) for name, figure in strengths
        },
        **({"strengths_reason": reasons} if reasons else {}),
        **ranking.side_bias.keyed("side_bias"),
        **ranking.ties.keyed("nu"),
        "win_shares": {name: share.value for name, share in zip(given.rivals, shares, strict=True)},
        "contrasts": [contrast.keyed for contrast in ranking.contrasts],
        "pieces": ranking.pieces,
    }


def _report(table: PairTable, given: Preferences, ranking: Ranking) -> Report:
    study, read = table.study, table.reading.opened.table
    sections = [*preference_sections(given, ranking, None), metrics_section(given)]
    question = replace(table.question, purpose="preference")
    has_raters = table.reading.opened.layout.rater is not None
    return Report(
        title=study.facts.title,
        reading=table.sentences,
        headcount=_("Raters: %(count)d.", count=len(given.answers.raters)) if has_raters else "",
        notices=[*rating_notices(study), *table.notices],
        opening=opening_of(" ".join(sections[0].findings), evidence_of(sections[0])),
        findings=[sentence for section in sections for sentence in section.findings],
        sections=[section for section in sections if section.blocks or section.omissions],
        methods=comparison_methods(study, question, preference_methods(ranking)),
        raw=lambda: write_csv(read.header, read.rows),
    )
