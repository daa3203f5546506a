"""A number with its noun, for sentences that hold several counts."""

from assessment.language import ngettext


def annotators(count: int) -> str:
    return ngettext("%(num)d annotator", "%(num)d annotators", count)


def documents(count: int) -> str:
    return ngettext("%(num)d document", "%(num)d documents", count)


def fields(count: int) -> str:
    return ngettext("%(num)d field", "%(num)d fields", count)


def judgments(count: int) -> str:
    return ngettext("%(num)d judgment", "%(num)d judgments", count)


def main_items(count: int) -> str:
    return ngettext("%(num)d main item", "%(num)d main items", count)


def pages(count: int) -> str:
    return ngettext("%(num)d page", "%(num)d pages", count)


def raters(count: int) -> str:
    return ngettext("%(num)d rater", "%(num)d raters", count)
