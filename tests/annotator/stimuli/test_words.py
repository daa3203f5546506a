"""The words that a rater is shown are those that the explanation scored."""

import numpy as np
from sqlalchemy import select

from annotator.kie.importing import import_scores
from annotator.kie.score_files import read_score_table
from annotator.pages.operations import find_collection
from annotator.pages.storing import NewPage, PageWriter
from annotator.pages.tables import Page
from annotator.runs.tables import Explanation
from annotator.stimuli.stimulus import Look, Wanted
from annotator.stimuli.words import MarkedWords
from assessment.design.trials import Offer, Showing
from tests.factories.pages import image_bytes, typed
from tests.factories.rating import NO_CONTROLS, ClientRater, opened_study

PAGES = 4


def scored_pages(session, name, words, scores):
    """Always of the same images. The last word is the predicted value of the field `name`."""
    writer, rows = PageWriter(session, name), ["page,field,word,text,score,predicted"]
    for page in range(PAGES):
        image = image_bytes(shade=200 + page)
        writer.add(NewPage(f"p{page}", str(page), (400, 200), words, {}, {}, image, ".png"))
        for number, word in enumerate(words):
            is_last = number == len(words) - 1
            rows.append(f"p{page},{name},{number},{word.text},{scores[number]},{is_last:d}")
    writer.flush()
    table = read_score_table("\n".join(rows).encode(), name="scores.csv")
    return import_scores(session, table, find_collection(session, name), name=name)


def test_runs_on_two_readings_of_the_same_scans_each_show_their_own_words(session, join):
    read = {"fine": typed("Total due", "is 9 . 50 EUR"), "coarse": typed("Totaldue", "is 9.50")}
    rng = np.random.default_rng(0)
    scores = {name: rng.permutation(len(words)) for name, words in read.items()}
    runs = [scored_pages(session, name, words, scores[name]) for name, words in read.items()]
    _study, [token] = opened_study(
        session, runs[0], people=1, runs=list(read), items=2 * PAGES, **NO_CONTROLS
    )

    slots = [item["slots"][0] for item in ClientRater(join(token)).items.values()]
    assert sorted(slot["subject"] for slot in slots) == PAGES * ["coarse"] + PAGES * ["fine"]
    for slot in slots:
        words, ranked = read[slot["subject"]], np.argsort(-scores[slot["subject"]])
        top = [{"text": words[at].text, "box": [*words[at].box]} for at in ranked[:5]]
        assert slot["answer"] == words[-1].text
        assert slot["marks"] == {"span": [[*words[-1].box]], "words": top}


def test_a_decoy_of_a_file_that_scores_only_its_best_words_draws_from_the_whole_page(session):
    words = typed(*(" ".join(f"w{row}{column}" for column in range(8)) for row in range(5)))
    best = {3: 0.9, 17: 0.5, 30: 0.2}
    run = scored_pages(session, "lime", words, [best.get(at, "") for at in range(len(words))])
    explanation = session.scalar(select(Explanation))
    showing = Showing(Offer(explanation.id, "", explanation.target, explanation.method))
    page = session.get(Page, explanation.page_id)
    slots = [Wanted(showing, page, Look(noise=seed), [showing]) for seed in [None, *range(200)]]

    frozen = MarkedWords(session, [run], "none", 5, "blue_red", []).freeze(slots)
    real, *decoys = ([word["text"] for word in shown.marks["words"]] for shown, _look in frozen)
    assert real == ["w03", "w21", "w36"]
    assert {len(decoy) for decoy in decoys} == {3}
    assert {text for decoy in decoys for text in decoy} == {word.text for word in words}
