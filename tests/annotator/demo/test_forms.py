from collections import Counter

from annotator.demo.forms import draw_form, store_forms
from annotator.formats.images import read_image
from annotator.pages.operations import pages_of


def test_forty_forms_show_every_case_in_the_guideline():
    forms = [draw_form(seed, image=False) for seed in range(40)]
    cases = Counter((name, label.status) for form in forms for name, label in form.answers.items())
    for case in [
        ("발신명의", "string_na"),
        ("발신명의", "absent"),
        ("문서번호", "absent"),
        ("시행일자", "string_na"),
    ]:
        assert cases[case] >= 2
    assert sum(bool(form.answers["수신"].secondary) for form in forms) >= 5
    for form in forms:
        [title] = form.answers["제목"].spans
        assert form.words[title[0] - 1].text in ("목", "제목", ":")
        assert title == list(range(title[0], title[-1] + 1))


def test_stored_forms_have_ink_in_every_box_and_are_stored_once(session, home):
    collection, answers = store_forms(session, count=2)
    assert store_forms(session, count=2)[1] == answers
    page = pages_of(session, collection)[1]
    form = draw_form(1, image=False)
    assert (page.words, answers[page.id]) == (form.words, form.answers)
    image = read_image(home.files.path(page.image)).convert("L")
    assert all(image.crop(word.box).getextrema()[0] < 170 for word in page.words)
