"""Small runs to rate, and a rater who speaks to the test client as the rater's page does."""

import secrets

from annotator.core.json_columns import Variant
from annotator.kie.settings import FieldExplaining
from annotator.kie.stored import FieldsSummary, PredictedField, WordEvidence
from annotator.pages.operations import pages_of
from annotator.runs.kinds import PageResult
from annotator.runs.operations import create_run, store_page
from annotator.runs.tables import Explanation
from benchmarks.rating_data import map_run, opened_study
from tests.factories.kie import layout_model
from tests.factories.pages import small_collection

__all__ = ["FEW", "NO_CONTROLS", "ClientRater", "field_run", "opened_study", "small_map_run"]

NO_CONTROLS = {"practice": 0, "repeats": 0, "checks": 0, "decoys": 0}
FEW = {"items": 6, "practice": 1, "repeats": 2, "checks": 1, "decoys": 1}
ABOUT = {"about.0": "researcher", "about.1": "none"}


def small_map_run(session, name="maps", *, pages=4, **options):
    """Four classes on each page, each under two methods at two layers."""
    return map_run(session, name, pages=pages, size=(64, 96), **options)


def field_run(session, name="fields", *, pages=6, methods=("occlusion", "rollout_span")):
    """The first method ranks a page's words from the last, and the others from the first."""
    collection = small_collection(session, f"{name} pages", count=pages)
    model = layout_model(session, f"{name} model")
    run = create_run(
        session,
        name=name,
        kind="kie",
        collection=collection,
        model=model,
        settings=FieldExplaining(),
    )
    for number, page in enumerate(pages_of(session, collection)):
        explanations = [
            Explanation(
                method=method,
                target=field,
                correct=number % 3 > 0,
                scores={"f1@5": 0.9 if method == methods[0] else 0.1},
                data=Variant.of(
                    WordEvidence(
                        span=span,
                        value=" ".join(page.words[word].text for word in span),
                        confidence=0.987654,
                        scores=[
                            0.123456 * word * (1 if method == methods[0] else -1)
                            for word in range(6)
                        ],
                    )
                ),
            )
            for field, span in (("title", [1, 2]), ("total", [5]))
            for method in methods
        ]
        fields = {
            e.target: PredictedField(
                **e.data.root, candidates=(), is_gold=e.correct, correct=e.correct
            )
            for e in explanations
        }
        store_page(session, run.id, page.id, PageResult(explanations, FieldsSummary(fields=fields)))
    session.commit()
    return run


class ClientRater:
    def __init__(self, client):
        self.client, self.address = client, client.work
        assert client.post(self.address, data=ABOUT).status_code == 302
        self.items = {}
        self.send()

    def post(self, *submissions):
        return self.client.post(f"{self.address}/answers", json={"submissions": submissions})

    def send(self, *submissions):
        response = self.post(*submissions)
        assert response.status_code == 200, response.text
        self.reply = response.json
        self.items.update((item["position"], item) for item in self.reply["items"])
        return self.reply

    def submission(self, answers, position=None, **changes):
        item = self.items[self.reply["done"] if position is None else position]
        return {
            "key": secrets.token_hex(16),
            "token": item["token"],
            "revision": item["revision"] + 1,
            "answers": answers,
            "seconds": 2,
        } | changes

    def finish(self, answer, **changes):
        """Answer each item that is left with `answer(item)`."""
        while self.reply["ending"] is None:
            self.send(self.submission(answer(self.items[self.reply["done"]]), **changes))

    def image(self, position, part, place=0):
        return self.client.get(f"{self.address}/{self.items[position]['token']}/{place}/{part}")
