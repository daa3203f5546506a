"""The pre-registration: a plain text that opening freezes, and whose hash the report states."""

import textwrap

import tomlkit
from sqlalchemy.orm import Session

from annotator.core.errors import NotFoundError
from annotator.rating.basis import Basis
from annotator.rating.description import describe, describe_blank
from annotator.rating.designs import RatingDesign, Registration, design_of, frozen_registration
from annotator.rating.outlook import outlook_of
from annotator.rating.plan_sentences import describe_outlook, describe_primary
from annotator.rating.sampling import draft_of
from annotator.rating.tables import FrozenSample
from annotator.studies.tables import Study
from annotator.translations import speaking
from assessment.design.completion import Completion
from assessment.language import gettext as _
from assessment.titles import title

_CLAIMS = (
    "The primary contrast is tested two-sided at the 5% level, without correction. Every other "
    "comparison is exploratory. Only main items count, of raters whom no rule above excludes. "
    "That includes raters who stop early, and any beyond the planned number. "
    "Skipped and inapplicable answers are missing. Agreement is Krippendorff's α."
)


def current_registration(session: Session, study: Study) -> Registration:
    """The frozen one, or the one that a draft would get if it opened now."""
    if study.state == "draft":
        draft = draft_of(session, study)
        return registration_of(study, design_of(study), draft.sample, draft.basis)
    if frozen := frozen_registration(study):
        return frozen
    raise NotFoundError(_("This study was opened without a pre-registration."))


def registration_of(
    study: Study, design: RatingDesign, sample: FrozenSample, basis: Basis
) -> Registration:
    """It holds no time, so a draft's is the very one that opening would freeze."""
    with speaking("en"):
        outlook = outlook_of(design, basis, study.seed)
        primary = "None: every comparison is exploratory."
        if basis.primary:
            primary = describe_primary(design, basis.primary)
        kept_out = [
            f"{title(key)}: {count} kept out, as {why}." for key, why, count in basis.kept_out
        ]
        sections = {
            "Primary comparison": [primary],
            "Power": [*describe_outlook(design, outlook), *outlook.obstacles],
            "Design": describe(design, sample),
            "Sample": [
                *describe_blank(basis.blank),
                *kept_out,
                f"Its SHA-256 is {basis.digest}.",
            ],
            "Analysis": [design.protocol.analysis(), _CLAIMS],
        }
    # The completion code would pay anyone who read it.
    settings = design.model_dump(
        mode="json", exclude_none=True, exclude=set(Completion.model_fields)
    )
    parts = [f"Pre-registration: {study.title}"]
    parts += [f"{name}\n{textwrap.fill(' '.join(said), 100)}" for name, said in sections.items()]
    head = {"kind": study.kind, "title": study.title, "seed": study.seed}
    parts.append(f"Study file\n{tomlkit.dumps(head | settings)}")
    return Registration(
        text="\n\n".join(parts), primary=basis.primary, kept_out=basis.kept_out, blank=basis.blank
    )
