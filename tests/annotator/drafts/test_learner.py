"""The learner, on invented pages whose right answers are known from how they were made."""

from random import Random

import pytest

from annotator.demo.forms import draw_form
from annotator.drafts.learner import Learner
from annotator.drafts.lessons import Lesson
from annotator.drafts.word_tables import WordTable
from annotator.formats.labels import Label
from annotator.formats.words import Word
from tests.factories.learning import invoice


def taught(samples, **multiple):
    lessons = [Lesson(WordTable([words], {}), labels) for words, labels in samples]
    return Learner(lessons, {name: multiple.get(name, False) for name in samples[0][1]})


def drafted(learner, *pages, ruled=None):
    return learner.draft(WordTable(pages, ruled or {}))


@pytest.fixture(scope="module")
def learner():
    return taught([invoice(seed) for seed in range(20)], items=True)


def test_it_drafts_values_absence_several_values_and_repeats(learner):
    unseen = [invoice(seed) for seed in range(100, 130)]
    assert {labels["order"].status for _words, labels in unseen} == {"ok", "absent"}
    for words, labels in unseen:
        assert drafted(learner, words) == labels


def test_a_value_of_two_lines_leaves_out_what_stands_beside_it(learner):
    words, labels = invoice(100)
    [span] = drafted(learner, words)["buyer"].spans
    assert span == labels["buyer"].spans[0]
    assert span != list(range(span[0], span[-1] + 1))


def test_it_needs_no_language():
    forms = [draw_form(seed, image=False) for seed in range(50)]
    learner = taught([(form.words, form.answers) for form in forms[:30]])
    right = [
        drafted(learner, form.words)[name].spans == label.spans
        for form in forms[30:]
        for name, label in form.answers.items()
    ]
    assert sum(right) >= 95


def test_words_are_numbered_on_through_a_document(learner):
    words, labels = invoice(101)
    cover = [
        Word(text, (10 + 60 * n, 10, 60 + 60 * n, 30)) for n, text in enumerate(["Dear", "all"])
    ]
    [span] = drafted(learner, cover, [], words)["total"].spans
    assert span == [index + 2 for index in labels["total"].spans[0]]


def test_a_long_document_teaches_from_a_sample_of_its_unmarked_words():
    random = Random(0)
    filler = [
        Word(random.choice(["lorem", "ipsum"]), (50 * x, 25 * y, 50 * x + 45, 25 * y + 20))
        for y in range(100)
        for x in range(20)
    ]
    samples = [invoice(seed) for seed in range(4)]
    lessons = [Lesson(WordTable([words, filler], {}), labels) for words, labels in samples]
    assert lessons[0].features.shape[0] < 1600
    words, labels = invoice(100)
    assert drafted(Learner(lessons, {"total": False}), words, filler)["total"] == labels["total"]


def test_too_few_pages_give_no_draft_and_undecided_fields_teach_nothing():
    samples = [invoice(seed) for seed in range(6)]
    for _words, labels in samples[2:]:
        labels["total"] = Label("undecided")
    assert set(drafted(taught(samples), invoice(100)[0])) == {"buyer", "order", "items"}
    assert drafted(taught(samples[:2]), invoice(100)[0]) == {}


def test_a_rule_drafts_until_it_has_been_wrong():
    def learned(rule):
        samples = [invoice(seed) for seed in range(5)]
        lessons = [Lesson(WordTable([w], {"total": rule(ls)}), ls) for w, ls in samples]
        return drafted(Learner(lessons, {"total": False}), words, ruled=wrong)["total"]

    (words, labels), wrong = invoice(100), {"total": Label("ok", [[0]])}
    assert learned(lambda labels: labels["total"]) == wrong["total"]
    assert learned(lambda _labels: wrong["total"]) == labels["total"]


@pytest.mark.parametrize(
    "words",
    [
        [Word("x", (0, 0, 0, 0))],
        [Word("", (5, 5, 9, 9)), Word("²" + "9" * 5000 + ".5", (5, 5, 9, 9))],
        [Word("縦書きの文", (100 - 20 * n, 0, 115 - 20 * n, 200)) for n in range(4)],
        [Word(text, (60 - 20 * n, 0, 78 - 20 * n, 10)) for n, text in enumerate(["שלום", "עולם"])],
    ],
    ids=["no size", "broken", "vertical", "right to left"],
)
def test_odd_pages_can_be_learned_and_drafted(words):
    learner = taught([(words, {"a": Label("ok", [[0]]), "b": Label("absent")})] * 3)
    assert drafted(learner, words) == {"a": Label("ok", [[0]]), "b": Label("absent")}
