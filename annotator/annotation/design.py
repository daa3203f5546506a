"""An annotation study's design, as its form and its study file give it."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from annotator.annotation.answers import Frozen
from annotator.core.errors import UserError
from annotator.core.names import clean_name
from annotator.drafts.presets import PRESETS
from annotator.drafts.rules import LabelRule, Share
from annotator.studies.tables import Study
from annotator.translations import preset_translator
from assessment.design.completion import Completion
from assessment.language import gettext as _

GUIDELINE_LENGTH = 100_000

Name = Annotated[str, AfterValidator(clean_name)]

translate_preset = preset_translator(
    text
    for preset in PRESETS.values()
    for text in (preset.guideline, *(field.help for field in preset.fields))
)


class FieldSpec(Frozen):
    name: Name
    help: str = Field(default="", max_length=2000)
    multiple: bool = False
    keep_full_stop: bool = False
    rule: LabelRule | None = None


def _named(field: object) -> object:
    return {"name": field} if isinstance(field, str) else field


class AnnotationDesign(Frozen, Completion):
    collection: Name
    fields: tuple[Annotated[FieldSpec, BeforeValidator(_named)], ...] = Field(max_length=200)
    guideline: str = Field(default="", max_length=GUIDELINE_LENGTH)
    sample: int | None = Field(default=None, ge=1)
    strata: tuple[str, ...] = ()
    double_share: Share = 0.2
    double_annotators: int = Field(default=2, ge=2, le=10)
    drafts: Literal["none", "rules", "labels", "predictions"] = "rules"
    labels: Name | None = None
    withheld_share: Share = 0
    evidence: bool = False
    claim_minutes: int = Field(default=30, ge=1, le=100_000)
    pages_each: int | None = Field(default=None, ge=1, le=1_000_000)
    consent: str = Field(default="", max_length=20_000)

    @property
    def names(self) -> list[str]:
        return [field.name for field in self.fields]

    @property
    def rules(self) -> dict[str, LabelRule]:
        return {field.name: field.rule for field in self.fields if field.rule}

    @model_validator(mode="before")
    @classmethod
    def _with_preset(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        own = {key: value for key, value in given.items() if key != "preset"}
        implied = {"drafts": "labels"} if own.get("labels") else {}
        return implied | (preset_settings(given["preset"]) if "preset" in given else {}) | own

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        if not self.fields:
            raise ValueError(_("A study needs at least one field."))
        [(name, count)] = Counter(self.names).most_common(1)
        if count > 1:
            raise ValueError(_("Two fields are called %(name)s.", name=name))
        if self.drafts == "labels" and self.labels is None:
            raise ValueError(_("Say whose labels become the drafts."))
        if self.withheld_share and not self.has_drafts:
            raise ValueError(_("There are no drafts to withhold. Give a field a label rule."))
        return self

    @property
    def has_drafts(self) -> bool:
        return bool(self.rules) if self.drafts == "rules" else self.drafts != "none"


def require_fields(names: Iterable[str], fields: Sequence[FieldSpec]) -> None:
    known = [field.name for field in fields]
    if unknown := set(names).difference(known):
        raise UserError(
            _(
                "This study has no field %(name)s. Its fields are %(fields)s.",
                name=min(unknown),
                fields=", ".join(known),
            )
        )


def preset_settings(name: object) -> dict[str, Any]:
    """A preset's fields and guideline, in the organiser's language."""
    preset = PRESETS.get(str(name).strip().lower())
    if preset is None:
        raise UserError(
            _("There is no preset %(name)s. Use %(known)s.", name=name, known=", ".join(PRESETS))
        )
    fields = [
        field._asdict() | {"help": _(field.help), "rule": field.rule.model_dump(mode="json")}
        for field in preset.fields
    ]
    return {"fields": fields, "guideline": _(preset.guideline)}


def design_of(study: Study) -> AnnotationDesign:
    return study.design.read(AnnotationDesign)
