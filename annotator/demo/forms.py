"""The demo's Korean dispatch forms, with the true answer for each of the paper's five fields."""

from dataclasses import dataclass
from random import Random

from PIL import Image
from sqlalchemy.orm import Session

from annotator.demo.form_paper import SIZE, Paper, text_width
from annotator.demo.form_texts import compose
from annotator.drafts.presets import DISPATCH
from annotator.formats.images import encode
from annotator.formats.labels import Label
from annotator.formats.words import Word, reading_order
from annotator.pages.operations import find_collection, pages_of
from annotator.pages.storing import NewPage, PageWriter
from annotator.pages.tables import Collection

_RIGHT = 1120


@dataclass
class Form:
    image: Image.Image | None
    words: list[Word]
    answers: dict[str, Label]
    meta: dict[str, str]
    size: tuple[int, int] = SIZE


def draw_form(seed: int, *, image: bool = True) -> Form:
    """The same seed gives the same form, with or without its image."""
    typist = _Typist(Random(seed))
    kind = typist.type_page()
    words = typist.paper.words
    kept = [index for index in range(len(words)) if index not in typist.hidden]
    order = [kept[place] for place in reading_order([words[index] for index in kept])]
    places = {index: place for place, index in enumerate(order)}
    return Form(
        typist.paper.scan(seed) if image else None,
        [words[index] for index in order],
        {name: label.renumbered(places) for name, label in typist.answers.items()},
        {"kind": kind, "year": typist.letter.date[:4]},
    )


def store_forms(
    session: Session, name: str = "Dispatch forms", *, count: int = 40
) -> tuple[Collection, dict[int, dict[str, Label]]]:
    """Store and commit the forms of seeds 0 to `count` - 1. Returns their answers by page id."""
    writer, answers = PageWriter(session, name), {}
    for seed in range(count):
        form, origin = draw_form(seed), f"form:{seed}"
        answers[origin] = form.answers
        if form.image and not writer.pages_from(origin):
            page = NewPage(f"form-{seed + 1:03}", origin, form.size, form.words, {}, form.meta)
            page.image, page.suffix = encode(form.image, lossy=True)
            writer.add(page)
    writer.flush()
    collection = find_collection(session, name)
    return collection, {
        page.id: answers[str(page.origin)] for page in pages_of(session, collection)
    }


class _Typist:
    def __init__(self, random: Random) -> None:
        self.random = random
        self.letter = compose(random)
        self.paper = Paper(random)
        self.answers = {field.name: Label("absent") for field in DISPATCH.fields}
        self.hidden: set[int] = set()
        self.left = random.randint(105, 150)
        self.size = random.randint(25, 28)
        self.y = float(random.randint(110, 170))

    def type_page(self) -> str:
        """Returns the kind of page. A continuation has no header, an internal one no signature."""
        kind = self.random.choices(["dispatch", "two drafts", "continuation"], [5, 3, 2])[0]
        is_internal = kind != "continuation" and self.letter.recipient == "내부결재"
        if kind == "continuation":
            self._second_draft()
        else:
            self._header()
            self._addressing(self.letter.recipient)
        self._body(self.letter.paragraphs[: 2 if kind == "two drafts" else 4])
        if kind == "two drafts":
            self.y += 20
            self._second_draft()
            self._body(["제1안과 같습니다."], enclosure=False)
        if not is_internal:
            self._signature()
        return kind

    def _chance(self, share: float) -> bool:
        return self.random.random() < share

    def _header(self) -> None:
        self.paper.centre(" ".join(self.letter.office), self.y, 54, weight="Bold", space=1.3)
        self.paper.type(self.letter.address, self.left, self.y + 98, 21)
        self.paper.rule((self.left, self.y + 134, _RIGHT, self.y + 135))
        self.y += 165
        self._approval_box()
        self._field("문서번호", "문서번호", self.letter.number)
        date = self.letter.date
        if self._chance(0.15):
            # The day was to be stamped in later, and never was.
            date = date.rsplit(" ", 1)[0]
        label = self.random.choice(["시행일자", "시행일자", "시행일"])
        self._field("시행일자", label, date, after=self.random.choice(["", "(3년)", "(5년)"]))
        if date != self.letter.date:
            self.answers["시행일자"].status = "string_na"
        self.y += 40

    def _approval_box(self) -> None:
        rows = [("취급", "전결"), ("보존", "국장"), ("기안", "과장")]
        for row, names in enumerate(rows):
            for column, name in enumerate(names):
                x, y = 770 + 175 * column, self.y - 12 + 52 * row
                self.paper.rule((x, y, x + 176, y + 53))
                self.paper.rule((x, y, x + 70, y + 53))
                self.paper.type(name, x + 14, y + 14, 22)

    def _addressing(self, recipient: str, *, copy_to: bool = True) -> None:
        # 받음 is the plain-language label of some offices, which the preset's rules do not know.
        label = self.random.choices(["수 신", "수신", "수신자", "받 음"], [5, 2, 2, 1])[0]
        self._field("수신", label, recipient)
        if copy_to:
            self._field(None, "참 조", self.letter.department + "장" if self._chance(0.3) else "")
        self._field("제목", self.random.choice(["제 목", "제 목", "제목"]), self.letter.title)
        self.paper.rule((self.left, self.y - 8, _RIGHT, self.y - 7))
        self.y += 22

    def _field(self, name: str | None, label: str, value: str, *, after: str = "") -> None:
        self.paper.type(label, self.left, self.y, self.size, weight="Bold", space=2)
        x = self.left + 4.6 * self.size
        if value and self._chance(0.3):
            _, x = self.paper.type(":", x, self.y, self.size)
        span, x = self.paper.type(value, x + 8, self.y, self.size)
        self.paper.type(after, x, self.y, self.size)
        self.y += 52
        if name and self.answers[name].spans:
            self.answers[name].secondary.append(span)
        elif name:
            self.answers[name] = Label("ok", [span])

    def _second_draft(self) -> None:
        self.paper.centre("( 제 2 안 )", self.y, self.size, weight="Bold")
        self.y += 60
        self._addressing(self.letter.other_recipient, copy_to=False)

    def _body(self, paragraphs: list[str], *, enclosure: bool = True) -> None:
        for number, paragraph in enumerate(paragraphs, start=1):
            x = self.left + 2.0 * self.size
            for word in f"{number}. {paragraph}".split():
                if x + text_width(word, self.size) > _RIGHT:
                    x, self.y = self.left, self.y + 1.75 * self.size
                _, x = self.paper.type(word, x, self.y, self.size)
            self.y += 2.2 * self.size
        if enclosure:
            self.paper.type(f"붙임 : {self.letter.enclosure} 끝.", self.left, self.y + 8, self.size)
            self.y += 70

    def _signature(self) -> None:
        y = min(self.y + self.random.randint(70, 220), 1560)
        span = self.paper.centre(" ".join(self.letter.head), y, 50, weight="Bold", space=1.1)
        self.answers["발신명의"] = Label("ok", [span])
        left, _top, right, _bottom = self.paper.words[span[-1]].box
        covers = self._chance(0.3)
        self.paper.seal(self.letter.head, (left + right) / 2 if covers else right + 72, y + 28)
        if covers:
            # OCR misses the letter under a seal, so that word is not in the page's list.
            self.hidden.add(span[-1])
            self.answers["발신명의"].status = "string_na"
        if self.letter.recipient == "수신처 참조":
            self.paper.type("수신처 : 각 읍면동장", self.left, y + 125, self.size)
