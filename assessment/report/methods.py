"""The methods paragraph and the notices, written from what a study actually did."""

from collections import Counter
from collections.abc import Sequence
from importlib.metadata import version

from assessment.files.tables import natural_order
from assessment.language import gettext as _
from assessment.language import ngettext, translation_notice
from assessment.records import (
    Annotation,
    AnnotationStudy,
    Facts,
    KeptOut,
    RatingStudy,
    RegisteredPlan,
    Scale,
)
from assessment.report import counts
from assessment.report.documents import counted
from assessment.report.model import MAX_LABELS
from assessment.report.opening import at_most
from assessment.report.terms import scoring, titled, worded
from assessment.statistics.bootstrap import BOOTSTRAP_PAGES, BOOTSTRAP_PATTERNS, RESAMPLES
from assessment.statistics.gaffke import MANY_ITEMS, MANY_PAGES

_LIBRARIES = ("blindmark", "krippendorff", "numpy", "scipy")
_MAX_SCALES = 5


def participant(name: str, facts: Facts) -> str:
    """A participant as the report names them."""
    bare = name.removesuffix(" (simulated)")
    if name in facts.simulated and "simulated" not in bare.casefold():
        return _("%(name)s (simulated)", name=bare)
    return name


def simulation_notice(facts: Facts, participants: set[str]) -> list[str]:
    simulated = facts.simulated & participants
    notice = _(
        "Simulated participants: %(count)d of %(total)d. Figures that include them say nothing "
        "about how people judge.",
        count=len(simulated),
        total=len(participants),
    )
    return [notice] if simulated else []


def rating_notices(study: RatingStudy) -> list[str]:
    notices = simulation_notice(study.facts, set(study.judgments["rater"].present))
    if study.blind:
        notices.append(
            _(
                "The study is blind: methods, layers, models and metrics are withheld until it "
                "is closed or unblinded."
            )
        )
    elif study.unblinded_at:
        when = study.unblinded_at.strftime("%Y-%m-%d %H:%M")
        notices.append(
            _("The study was unblinded on %(when)s UTC, and was open after that.", when=when)
        )
    return notices


def rating_people(study: RatingStudy) -> list[str]:
    """Who rated what, and who and what was left out."""
    main, skipped = study.main, study.counted(study.judgments.where(study.judgments.skipped))
    pages, documents = (main[key].count_known() for key in ("page", "document"))
    skips = skipped.having(role="main").count("item", "rater")
    if study.asked_for("withheld"):
        return _exclusions(study)
    sentences = [
        _(
            "%(raters)s gave %(judgments)s of %(items)s.",
            raters=counts.raters(main.count("rater")),
            judgments=counts.judgments(main.count("item", "rater")),
            items=counts.main_items(main.count("item")),
        ),
        _("The items came from %(pages)s.", pages=counts.pages(pages)) if pages else "",
        _("Intervals treat their %(n)d documents as the pages.", n=documents) if documents else "",
        _("Skips of main items, which count as missing: %(n)d.", n=skips) if skips else "",
        *_exclusions(study),
        _kept_out_sentence(study.kept_out),
    ]
    return list(filter(None, sentences))


def _exclusions(study: RatingStudy) -> list[str]:
    if not study.excluded:
        return [_("No rater was excluded.")]
    each = [
        _(
            "%(rater)s was excluded: %(reason)s.",
            rater=participant(rater, study.facts),
            reason=study.excluded[rater].rstrip("."),
        )
        for rater in natural_order(study.excluded)
    ]
    return [exclusion_count(study), *at_most(each)]


def exclusion_count(study: RatingStudy) -> str:
    return _(
        "Raters excluded from the main figures: %(count)d of %(total)d.",
        count=len(study.excluded),
        total=len({*study.judgments["rater"].present, *study.excluded}),
    )


def rating_methods(
    study: RatingStudy, people: Sequence[str], analyses: Sequence[str], *, has_agreement: bool
) -> str:
    """It repeats the sentences on `people`, so that it can be quoted whole."""
    agreement = _(
        "Agreement is Krippendorff's α, judged against 0.667. The consensus is the most "
        "frequent answer and, on a tie, the lower median."
    )
    sentences = [
        *people,
        *study.facts.design,
        *_scale_sentences(study.questions),
        _controls_sentence(study),
        *rating_notices(study),
        agreement if has_agreement else "",
        *analyses,
        _plan_sentence(study.plan) if study.plan else "",
        _intervals_sentence() if has_agreement else "",
        _unanimous_sentence() if has_agreement else "",
        _few_errors_sentence() if has_agreement and study.judgments.metrics else "",
    ]
    return _paragraph(sentences, study.facts)


def _unanimous_sentence() -> str:
    return _(
        "The intervals of α, κ and raw agreement reach at least the value that three more "
        "unanimous items would give; for α and κ, also with any one item left out."
    )


def _few_errors_sentence() -> str:
    return _(
        "Below %(items)d items or cells, or %(pages)d pages, the interval of an MSE or of a "
        "difference of two is no narrower than Gaffke's bound in a beta approximation, for one "
        "more item at either end of the scale or one more page like the most extreme item; for "
        "a difference from the constant, only below %(pages)d pages.",
        items=MANY_ITEMS,
        pages=MANY_PAGES,
    )


def _intervals_sentence() -> str:
    return _(
        "Intervals are at %(level)s. Those of agreement, shares of answers, medians and "
        "metrics treat pages (or items, where they share none) as independent and, except for "
        "the ICC's, the raters as fixed. They follow from the jackknife with Student's t "
        "or, for shares, from the exact binomial, and below 100 pages are no narrower than "
        "for independent items. That of α is a percentile bootstrap of "
        "%(resamples)d resamples where at least %(pages)d pages show at most %(patterns)d "
        "patterns of answers and no resample agrees perfectly.",
        level="95%",
        resamples=RESAMPLES,
        pages=BOOTSTRAP_PAGES,
        patterns=BOOTSTRAP_PATTERNS,
    )


def metric_methods(study: RatingStudy) -> str:
    sentences = [
        _(
            "Each metric is compared with the human score, or with the consensus where an item has "
            "several raters, by mean squared error beside that of a constant, and by Spearman's ρ "
            "and Kendall's τ-b."
        ),
        *_scale_sentences(study.questions),
        _controls_sentence(study),
        *rating_notices(study),
        _("Intervals are at %(level)s, from the jackknife with Student's t.", level="95%"),
        _few_errors_sentence(),
    ]
    return _paragraph(sentences, study.facts)


def comparison_methods(study: RatingStudy, question: Scale, sentences: list[str]) -> str:
    own = [_scale_sentence(question), _controls_sentence(study), *rating_notices(study)]
    return _paragraph([*own, *sentences], study.facts)


def annotation_people(study: AnnotationStudy, current: Sequence[Annotation]) -> str:
    coverage = Counter(annotation.page for annotation in current)
    return _(
        "%(annotators)s marked %(fields)s on %(pages)s; two or more annotated %(shared)s.",
        annotators=counts.annotators(len({annotation.annotator for annotation in current})),
        fields=counts.fields(len(study.fields)),
        pages=counted(study, len(coverage)),
        shared=counted(study, sum(count > 1 for count in coverage.values())),
    )


def annotation_methods(study: AnnotationStudy, current: Sequence[Annotation]) -> str:
    annotators = {annotation.annotator for annotation in current}
    guidelines = len({annotation.guideline for annotation in study.annotations})
    versions = _("They worked under %(n)d versions of the guideline.", n=guidelines)
    adjudicated = sum(gold.adjudicated for gold in study.gold)
    gold = ngettext(
        "%(num)d page has gold, %(adjudicated)d by adjudication.",
        "%(num)d pages have gold, %(adjudicated)d of them by adjudication.",
        len(study.gold),
        adjudicated=adjudicated,
    )
    if study.of_documents:
        gold = ngettext(
            "%(num)d document has gold, %(adjudicated)d by adjudication.",
            "%(num)d documents have gold, %(adjudicated)d of them by adjudication.",
            len(study.gold),
            adjudicated=adjudicated,
        )
    sentences = [
        annotation_people(study, current),
        *study.facts.design,
        versions if guidelines > 1 else "",
        gold if study.gold else "",
        *simulation_notice(study.facts, annotators),
        _(
            "Agreement is between the annotators' last revisions, before adjudication. κ is on "
            "whether a field is present; exact span and span Jaccard compare sets of words on "
            "the pages where both found the field, without secondary spans."
        ),
        _(
            "Intervals are at %(level)s over pages: exact binomial for shares, Gaffke's bound in "
            "a beta approximation for overlaps and, with pages weighted by their size, for F1 and "
            "error rates, and otherwise from the jackknife with Student's t.",
            level="95%",
        ),
        _unanimous_sentence(),
    ]
    return _paragraph(sentences, study.facts)


def _plan_sentence(plan: RegisteredPlan) -> str:
    return _(
        "One comparison was planned when the study opened, on %(when)s UTC, and is tested without "
        "correction; all others are exploratory. The pre-registration's SHA-256 is %(digest)s.",
        when=plan.frozen_at.strftime("%Y-%m-%d %H:%M"),
        digest=plan.digest,
    )


def _kept_out_sentence(kept_out: Sequence[KeptOut]) -> str:
    totals: Counter[str] = Counter()
    for method, _reason, explanations in kept_out:
        totals[method] += explanations
    counted = zip(titled(totals), totals.values(), strict=True)
    listed = ", ".join(f"{method}: {count}" for method, count in counted)
    return (
        _("Some explanations were kept out of the draw (%(counts)s).", counts=listed)
        if listed
        else ""
    )


def _scale_sentences(questions: Sequence[Scale]) -> list[str]:
    """Of a long questionnaire, the first few. The raw export has every scale."""
    said = list(filter(None, map(_scale_sentence, questions[:_MAX_SCALES])))
    if (more := len(questions) - _MAX_SCALES) > 0:
        said.append(_("Other questions: %(more)d.", more=more))
    if scorings := dict.fromkeys(filter(None, map(scoring, questions[_MAX_SCALES:]))):
        said.append(_("Their answers were scored so: %(scores)s.", scores="; ".join(scorings)))
    return said


def _scale_sentence(question: Scale) -> str:
    if question.kind == "number" and question.ends:
        low, high = (f"{end:.15g}" for end in question.ends)
        return _(
            "“%(question)s” was answered with a number from %(low)s to %(high)s.",
            question=question.title,
            low=low,
            high=high,
        )
    if question.kind == "set":
        return _(
            "“%(question)s” was answered with any of %(labels)s; its α uses the MASI distance.",
            question=question.title,
            labels=", ".join(question.labels),
        )
    if (
        question.kind != "choice"
        or question.purpose == "preference"
        or len(question.labels) > MAX_LABELS
    ):
        return ""
    return _(
        "“%(question)s” was answered with %(labels)s, and analysed as %(level)s.",
        question=question.title,
        labels=scoring(question) or ", ".join(worded(question.labels)),
        level=_(question.level),
    )


def _controls_sentence(study: RatingStudy) -> str:
    every = study.judgments
    is_control = ~every["role"].among({"main", "questionnaire"})
    controls = study.counted(every.where(is_control & ~every.skipped))
    if not (roles := Counter(controls.one_each("role", "item", "rater")["role"])):
        return ""
    listed = ", ".join(f"{_(role)}: {count}" for role, count in sorted(roles.items()))
    return _("Judgments of controls (%(counts)s) enter no main figure.", counts=listed)


def _paragraph(sentences: list[str], facts: Facts) -> str:
    if facts.seed is not None:
        sentences.append(_("The study's seed was %(seed)d.", seed=facts.seed))
    versions = {**facts.versions, **{name: version(name) for name in _LIBRARIES}}
    listed = ", ".join(f"{name} {number}" for name, number in versions.items())
    ending = [_("Versions: %(versions)s.", versions=listed), translation_notice()]
    return " ".join(filter(None, [*sentences, *ending]))
