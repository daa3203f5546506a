"""The words that a rater is shown are those that the explanation scored."""

import numpy as np

from annotator.kie.importing import import_scores
from annotator.kie.score_files import read_score_table
from annotator.pages.operations import find_collection
from annotator.pages.storing import NewPage, PageWriter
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
