"""An annotation study's design, as its form and its study file give it."""

from collections import Counter
from collections.abc import Collection, Iterable
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from annotator.annotation.answers import Frozen
from annotator.core.errors import UserError
from annotator.core.names import clean_name
from annotator.drafts.presets import PRESETS
from annotator.drafts.rules import LabelRule, Share
from annotator.studies.tables import Study
from annotator.translations import PresetTranslator
from assessment.design.completion import Completion
from assessment.language import gettext as _

UNDRAFTED_DOUBLES = 0.5
GUIDELINE_LENGTH = 100_000

Name = Annotated[str, AfterValidator(clean_name)]
FieldNames = Annotated[tuple[Name, ...], Field(json_schema_extra={"separator": "|"})]

translate_preset = PresetTranslator(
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
    #: The line items of which this is a column. `multiple` then counts within one row.
    group: Name | None = None

    @property
    def is_many(self) -> bool:
        return self.multiple or self.group is not None


class LinkSpec(Frozen):
    """A kind of link from a span to another. Where no fields are listed, any will do."""

    name: Name
    help: str = Field(default="", max_length=2000)
    sources: FieldNames = ()
    targets: FieldNames = ()

    def joins(self, source: str, target: str) -> bool:
        return source in (self.sources or [source]) and target in (self.targets or [target])

    def touches(self, field: str) -> bool:
        return field in (self.sources or [field]) or field in (self.targets or [field])


def _named(field: object) -> object:
    return {"name": field} if isinstance(field, str) else field


class AnnotationDesign(Frozen, Completion):
    collection: Name
    fields: tuple[Annotated[FieldSpec, BeforeValidator(_named)], ...] = Field(max_length=200)
    links: tuple[Annotated[LinkSpec, BeforeValidator(_named)], ...] = Field(
        default=(), max_length=20
    )
    corrections: bool = False
    whole_documents: bool = False
    guideline: str = Field(default="", max_length=GUIDELINE_LENGTH)
    sample: int | None = Field(default=None, ge=1)
    strata: tuple[str, ...] = ()
    double_share: Share = 0.2
    double_annotators: int = Field(default=2, ge=2, le=10)
    drafts: Literal["none", "learned", "rules", "labels", "predictions"] = "rules"
    labels: Name | None = None
    withheld_share: Share = 0
    double_withheld_share: Share | None = None
    evidence: bool = False
    claim_minutes: int = Field(default=30, ge=1, le=100_000)
    pages_each: int | None = Field(default=None, ge=1, le=1_000_000)
    consent: str = Field(default="", max_length=20_000)

    @property
    def names(self) -> list[str]:
        return [field.name for field in self.fields]

    @property
    def link_names(self) -> list[str]:
        return [kind.name for kind in self.links]

    @property
    def all_names(self) -> list[str]:
        """Everything that an answer decides."""
        return self.names + self.link_names

    @property
    def flat_fields(self) -> list[FieldSpec]:
        return [field for field in self.fields if not field.group]

    @property
    def groups(self) -> dict[str, list[str]]:
        """Each group's columns."""
        groups: dict[str, list[str]] = {}
        for field in self.fields:
            if field.group:
                groups.setdefault(field.group, []).append(field.name)
        return groups

    @property
    def units(self) -> list[list[str]]:
        """The names that are decided together: a field, a group's columns, or a kind of link."""
        flat = [[field.name] for field in self.flat_fields]
        return [*flat, *self.groups.values(), *([name] for name in self.link_names)]

    def with_dependents(self, names: Collection[str]) -> list[str]:
        """These, the other columns of their groups, and the links that can end on any of them."""
        asked = {name for unit in self.units if not set(unit).isdisjoint(names) for name in unit}
        fields = asked.difference(self.link_names)
        asked.update(kind.name for kind in self.links if any(map(kind.touches, fields)))
        return [name for name in self.all_names if name in asked]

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
        [(name, count)] = Counter(self.all_names).most_common(1)
        if count > 1:
            raise ValueError(_("Two fields are called %(name)s.", name=name))
        self._check_structure()
        if self.drafts == "labels" and self.labels is None:
            raise ValueError(_("Say whose labels become the drafts."))
        if (self.withheld_share or self.double_withheld_share) and not self.has_drafts:
            raise ValueError(_("There are no drafts to withhold. Give a field a label rule."))
        return self

    def _check_structure(self) -> None:
        for field in self.fields:
            if field.group and field.rule:
                raise ValueError(
                    _(
                        "%(name)s is a column, and a label rule cannot tell its rows.",
                        name=field.name,
                    )
                )
        for kind in self.links:
            if unknown := {*kind.sources, *kind.targets}.difference(self.names):
                raise ValueError(
                    _(
                        "%(name)s links %(field)s, which is no field.",
                        name=kind.name,
                        field=min(unknown),
                    )
                )

    @property
    def undrafted_doubles(self) -> float:
        """The share of the pages with several annotators that get no draft."""
        if self.double_withheld_share is None:
            return UNDRAFTED_DOUBLES if self.drafts == "learned" and self.has_drafts else 0
        return self.double_withheld_share

    @property
    def has_drafts(self) -> bool:
        if self.drafts == "learned":
            return bool(self.flat_fields)
        return bool(self.rules) if self.drafts == "rules" else self.drafts != "none"


def require_fields(names: Iterable[str], design: AnnotationDesign) -> None:
    known = design.all_names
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
