"""A finished picture, drawn afresh as a JPEG of the study's one size."""

from collections.abc import Sequence
from functools import lru_cache

from PIL import Image, ImageOps
from sqlalchemy.orm import Session

from annotator.classification.classifier_kind import ONLY_AS_BLIND
from annotator.classification.loading import load_picture
from annotator.classification.records import Brought, Stored
from annotator.core.errors import UserError
from annotator.core.home import Home, home_of
from annotator.core.json_columns import Variant
from annotator.formats.images import contained, read_image
from annotator.pages.tables import Page
from annotator.runs.tables import Explanation
from annotator.stimuli.classified import Classified, is_drawn
from annotator.stimuli.page_picture import KEPT, encoded
from annotator.stimuli.stimulus import Freezing, Look, ShownSlot, Wanted
from assessment.language import gettext as _
from xai_core.maps.control import smooth_noise
from xai_core.maps.postprocess import clip, normalise
from xai_core.maps.render import quantise, render

_SIDE = 1280


class PictureLook(Look, frozen=True):
    size: tuple[int, int]
    candidate: int
    has_input: bool


class FinishedPicture(Classified):
    name = "picture"
    look_model = PictureLook
    covers_input = True
    parts = ("page", "finished")
    caveats = (ONLY_AS_BLIND,)

    def freeze(self, slots: Sequence[Wanted]) -> list[Freezing]:
        self._has_inputs = all(run.settings.read(Brought).has_inputs for run in self.runs)
        if not self._has_inputs and any(slot.look.reveals != "explanation" for slot in slots):
            message = _(
                "This design also shows inputs without their explanations, and the pictures came "
                "without their inputs. Import them again with their images."
            )
            raise UserError(message)
        self._size = self._one_size(slots)
        return super().freeze(slots)

    def _one_size(self, slots: Sequence[Wanted]) -> tuple[int, int]:
        """Of the pictures' middle shape. Pictures that share the screen share the pixels."""
        drawn = [slot for slot in slots if is_drawn(slot)]
        sizes = (
            explanation.data.read(Stored).parts[drawn[index].showing.candidate].size
            for index, explanation in self.explanations(drawn)
        )
        shapes = sorted(width / height for width, height in filter(None, sizes)) or [1]
        shape = min(max(shapes[len(shapes) // 2], 1 / 4), 4)
        side = _SIDE / max(len(slot.beside) for slot in slots) ** 0.5
        return round(side * min(shape, 1)), round(side / max(shape, 1))

    def freeze_one(self, slot: Wanted, explanation: Explanation) -> Freezing:
        width, height = slot.page.width, slot.page.height
        if slot.look.reveals != "input":
            width, height = self._size
        look = PictureLook(
            **vars(slot.look),
            size=self._size,
            candidate=slot.showing.candidate,
            has_input=self._has_inputs,
        )
        return ShownSlot(width=width, height=height), look

    @classmethod
    def picture(cls, session: Session, explanation_id: int, look: Variant, part: str) -> bytes:
        own = look.read(PictureLook)
        if part == "page" and own.has_input:
            return super().picture(session, explanation_id, look, part)
        if part == "page" or own.reveals != "explanation":
            return encoded(Image.new("RGB", (8, 8), "white"), "JPEG")
        return _finished(home_of(session), explanation_id, own)


@lru_cache(maxsize=KEPT)
def _finished(home: Home, explanation_id: int, look: PictureLook) -> bytes:
    with home.session() as session:
        explanation = session.get_one(Explanation, explanation_id)
        if look.noise is None:
            image = load_picture(session, explanation, look.candidate)
        else:
            page = home.files.path(session.get_one(Page, explanation.page_id).image)
            ground = read_image(page) if look.has_input else Image.new("L", look.size, 255)
            image = _decoy(contained(ground, look.size), look.noise)
    image = ImageOps.pad(image.convert("RGB"), look.size, color="white")
    return encoded(image, "JPEG", quality=90)


def _decoy(ground: Image.Image, seed: int) -> Image.Image:
    return render(quantise(normalise(clip(smooth_noise(ground.size[::-1], seed)))), ground)
