"""Ready-made fields and label rules: Korean dispatch documents, and shop receipts."""

from typing import NamedTuple

from annotator.drafts.rules import LabelRule
from assessment.language import N_


class PresetField(NamedTuple):
    name: str
    help: str
    rule: LabelRule
    keep_full_stop: bool = False


class Preset(NamedTuple):
    """`title`, `guideline` and each field's `help` are marked for translation."""

    title: str
    guideline: str
    fields: tuple[PresetField, ...]

    @property
    def rules(self) -> dict[str, LabelRule]:
        return {field.name: field.rule for field in self.fields}


def _phrases(text: str) -> tuple[str, ...]:
    return tuple(text.split("|"))


_APPROVAL_BOX = _phrases(
    "기안|기안자|결재|전결|대결|협조|심사|심사자|과장|계장|국장|실장|담당|담당자|부시장|부군수|부구청장"
    "|취급|보존|보존기간|공개여부|선결|공람|처리과"
)
_OFFICES = _phrases(
    "시장|군수|구청장|도지사|장관|청장|처장|교육감|교육장|서장|소장|읍장|면장|동장|원장|위원장|이사장"
)

DISPATCH = Preset(
    N_("Korean dispatch documents"),
    N_(
        "Select the words of each field's value, without its label.\n\n"
        "Where a page holds several drafts (제2안, 제3안), the topmost gives the value. Mark the "
        "others as secondary spans.\n\n"
        "If a seal or a stain hides part of a value, select what is left and mark the field "
        "unreadable. If the page does not have the field, mark it absent. Leave OCR errors as "
        "they are."
    ),
    (
        PresetField(
            "제목",
            N_("The title, after 제목. It may run on to a second line."),
            LabelRule(labels=("제목",), stops=_APPROVAL_BOX[:3], lines=2),
        ),
        PresetField(
            "수신",
            N_("The recipient, after 수신 or 수신자. Not the 참조 line or the 수신처 list."),
            LabelRule(labels=("수신", "수신자"), stops=_APPROVAL_BOX, unless=("수신처",)),
        ),
        PresetField(
            "문서번호",
            N_("The document number, after 문서번호, with the department's abbreviation."),
            LabelRule(labels=("문서번호",), stops=_APPROVAL_BOX),
        ),
        PresetField(
            "시행일자",
            N_("The date of issue, with its final full stop and without the retention period."),
            LabelRule(labels=("시행일자", "시행일"), stops=("(", *_APPROVAL_BOX)),
            keep_full_stop=True,
        ),
        PresetField(
            "발신명의",
            N_("The issuing authority, who signs below the text. Never the letterhead."),
            LabelRule(
                endings=_OFFICES, unless=("수신처", "참조", *_APPROVAL_BOX), gap=12, top=0.25
            ),
        ),
    ),
)

_DOCUMENT_WORDS = _phrases("invoice|receipt|bill|welcome|thank|copy")
_CONTACT_WORDS = _phrases("tel|telephone|phone|fax|h/p|email|e-mail|www|gst|vat|tax|reg|roc|co no")
# A company's number follows its name in brackets. Other brackets are part of the name.
_REGISTRATIONS = (*(f"({digit}" for digit in range(10)), "(co", "(company")
_STREETS = _phrases(
    "jalan|jln|lorong|persiaran|lot|road|street|avenue|boulevard|suite|floor|level|block"
    "|no#,|no##,|no.#,|no.##,"
)
_MONTHS = _phrases("jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec")
_DATES = (
    *(shape.replace("/", mark) for mark in "/-" for shape in ("#/##/##", "#/#/##", "####/##/##")),
    *_phrases("#.##.####|####.##.##"),
    *(shape % month for month in _MONTHS for shape in ("#%s####", "#-%s-##", "%s#,####")),
    *(shape % month for month in _MONTHS for shape in ("##%s####", "%s##,####")),
)

RECEIPTS = Preset(
    N_("Receipts"),
    N_(
        "Select the words of each field's value, without its label.\n\n"
        "Where a value is printed more than once, the one beside its label is the span. Mark the "
        "others as secondary spans.\n\n"
        "If the receipt does not have the field, mark it absent. Leave OCR errors as they are."
    ),
    (
        PresetField(
            "company",
            N_("The name of the business that issued the receipt, without its number."),
            LabelRule(
                patterns=("@@@@",),
                stops=_REGISTRATIONS,
                unless=_DOCUMENT_WORDS + _CONTACT_WORDS,
                bottom=0.4,
                secondary="same",
            ),
        ),
        PresetField(
            "date",
            N_("The date of the purchase, without the time."),
            LabelRule(patterns=_DATES, take="match", secondary="same"),
        ),
        PresetField(
            "address",
            N_("The whole postal address of the business, without its telephone number."),
            LabelRule(
                patterns=_STREETS,
                stops=_REGISTRATIONS,
                unless=_DOCUMENT_WORDS + _CONTACT_WORDS,
                lines=4,
                bottom=0.4,
                secondary="same",
            ),
        ),
        PresetField(
            "total",
            N_("The amount to pay, after tax and rounding."),
            LabelRule(
                labels=_phrases(
                    "total|net amount|net amt|nett|amount due|amount payable|balance due"
                ),
                unless=_phrases(
                    "sub|qty|quantity|item|items|excl|excluding|total gst|total tax|total vat"
                    "|before|discount|saving|savings|paid|included"
                ),
                patterns=("#.##",),
                take="match",
                secondary="same",
            ),
        ),
    ),
)

PRESETS = {"dispatch": DISPATCH, "receipts": RECEIPTS}
