import json
import shutil

import pytest
from sqlalchemy import select

from annotator.annotation.tables import ImportedDraft, Item
from annotator.core.json_columns import Variant
from annotator.jobs.tables import Job
from annotator.kie.operations import split_pages
from annotator.kie.settings import TaggerTraining
from annotator.kie.stored import TaggerSource, WordEvidence
from annotator.pages.tables import Page
from annotator.runs.tables import Explanation, Model, RunPage
from annotator.studies.opening import open_study
from annotator.studies.operations import create_study
from assessment.files.tables import read_table
from tests.factories.kie import FIELDS, small_study
from tests.xai_core.kie.tiny import tagger_of, tokenizer_of
from xai_core.kie import load_tagger
from xai_core.kie.taggers import bio_labels

RECIPE = ["--epochs", 25, "--learning-rate", 0.01]
QUICK = ["--steps", 2, "--levels", "word"]


@pytest.fixture
def base(tmp_path):
    tagger_of(initializer_range=0.02).save(tmp_path / "base")
    return tmp_path / "base"


def as_json(result):
    return json.loads(result.stdout)


def test_from_gold_to_tables_and_a_review_queue(session, blindmark, base, tmp_path):
    small_study(session)
    options = ["--base", base, "--seeds", "1, 2", "--held-out", 0.5, *RECIPE]
    model = as_json(blindmark("train", "kie", "Gold", "--name", "m", *options, "--json"))
    assert (model["trained_pages"], model["held_out_pages"]) == (2, 2)
    assert model["extraction"][-1]["f1"] == {"mean": 1, "sd": 0}

    run = as_json(blindmark("run", "kie", "m", "--study", "Gold", *QUICK, "--json"))
    evaluated = session.scalars(select(Page.origin).join(RunPage)).all()
    assert len(evaluated) == 2
    assert not set(evaluated) & set(session.get(Model, 1).source.read(TaggerSource).trained_on)
    assert run["extraction"] == model["extraction"]
    assert run["explanations"] == 2 * 2 * 7
    assert run["modalities"][0]["image"] is None
    assert [row["n"] for row in run["plausibility"]] == [4] * 7
    assert len(run["faithfulness_contrasts"][0]["aopc"]["by_seed"]) == 2
    assert "not applicable" in blindmark("run", "show", run["id"]).stdout

    blindmark("run", "figures", run["id"], tmp_path / "figures.csv")
    table = read_table(tmp_path / "figures.csv")
    aopc = [float(row[-1]) for row in table.rows if row[5:8] == ["occlusion", "word", "aopc"]]
    assert sum(aopc) / 8 == pytest.approx(run["faithfulness"][2]["aopc"]["mean"])

    unscored = as_json(blindmark("run", "kie", "m", "--collection", "pages", *QUICK, "--json"))
    assert "plausibility" not in unscored
    design = {"collection": "pages", "fields": FIELDS}
    review = create_study(session, kind="annotation", title="Review", design=design)
    session.commit()
    assert (
        "methods that give"
        in blindmark("run", "drafts", 2, "Review", "--method", "random", fails=True).stderr
    )
    blindmark("run", "drafts", unscored["id"], "Review")
    open_study(session, review)
    queue = select(ImportedDraft).join(Item, Item.page_id == ImportedDraft.page_id)
    drafts = session.scalars(queue.where(Item.study_id == review.id).order_by(Item.position)).all()
    confidences = [draft.confidence for draft in drafts]
    assert (len(drafts), confidences) == (4, sorted(confidences))
    drafted = {session.get(Page, draft.page_id).origin for draft in drafts}
    assert drafted.isdisjoint(session.get(Model, 1).source.read(TaggerSource).trained_on)
    assert drafts[0].draft["total"].words == (5,)
    assert len(drafts[0].draft["total"].cues) == 5


def test_weak_labels_come_only_from_pages_without_gold(session, blindmark, base):
    small_study(session)
    model = as_json(
        blindmark("train", "kie", 1, "--base", base, "--labels", "rules", *RECIPE, "--json")
    )
    assert session.get(Model, 1).source.read(TaggerSource).trained_on == ["5", "6"]
    assert model["held_out_pages"] == 4
    assert model["extraction"][1]["exact_match"]["mean"] == 1


def test_a_training_page_is_known_by_its_words_when_it_is_saved_anew(session, blindmark, base):
    study = small_study(session, pages=4)
    first, second, *_others = pages = session.scalars(select(Page).order_by(Page.id)).all()
    blindmark("train", "kie", "Gold", "--base", base, "--epochs", 1, "--held-out", 0.5)
    blindmark("model", "kie", base, "--trained-on", "Gold")
    for page in pages:
        page.origin = f"another file {page.id}"
    session.commit()
    blindmark("run", "kie", 1, "--study", "Gold", *QUICK, "--methods", "random")
    assert len(session.scalars(select(RunPage)).all()) == 2
    assert "not trained on" in blindmark("run", "kie", 2, "--study", "Gold", fails=True).stderr

    second.words = first.words
    for study.seed in range(5):
        trained, held_out = split_pages(session, study, TaggerTraining(held_out=0.25))
        assert held_out[0].words not in [page.words for page in trained]


def test_ones_own_model_with_an_image_channel_and_other_spelling(session, blindmark, tmp_path):
    small_study(session, gold=1)
    tagger_of("layoutlmv3", id2label=bio_labels(["TOTAL", "SHOP"])).save(tmp_path / "own")
    blindmark("model", "kie", tmp_path / "own")
    variant = ["--strategy", "delete", "--unprotected", "--budgets", "0.1,0.3"]
    run = as_json(blindmark("run", "kie", "own", "--study", "Gold", *QUICK, *variant, "--json"))
    assert [row["field"] for row in run["modalities"]] == ["total"]
    assert run["modalities"][0]["image"]["mean"] != 0
    assert "comp@30%" in run["faithfulness"][0]
    assert "position_prior" not in [row["method"] for row in run["plausibility"]]
    assert all(each.data.read(WordEvidence).span for each in session.scalars(select(Explanation)))

    blindmark("model", "kie", tmp_path / "own", "--name", "seen", "--trained-on", "Gold")
    assert "not trained on" in blindmark("run", "kie", "seen", "--study", 1, fails=True).stderr
    refused = blindmark("run", "kie", "own", "--study", 1, "--methods", "lime", fails=True)
    assert "Unknown method 'lime'" in refused.stderr
    assert session.get(Model, 1).digest == session.get(Model, 2).digest


@pytest.mark.parametrize(
    ("gold", "options", "cause"),
    [
        (1, [], "at least two pages"),
        (6, ["--labels", "rules"], "Every page is held out"),
        (4, ["--held-out", 1], "held_out"),
        (4, ["--seeds", "one"], "seeds"),
    ],
)
def test_a_training_that_cannot_work_is_refused_at_once(session, blindmark, gold, options, cause):
    small_study(session, gold=gold)
    assert cause in blindmark("train", "kie", "Gold", *options, fails=True).stderr
    assert session.scalars(select(Job.kind)).all() == ["opening"]


def test_a_folder_that_is_no_model_stores_nothing(session, blindmark, tmp_path):
    small_study(session)
    refused = blindmark("train", "kie", "Gold", "--base", tmp_path, fails=True)
    assert f"{tmp_path}: cannot be loaded" in refused.stderr
    assert session.scalar(select(Model)) is None


def test_a_layout_model_is_saved_with_the_boxes_that_it_reads(session, blindmark, tmp_path):
    tagger_of("lilt").model.save_pretrained(tmp_path / "own")
    tokenizer_of("lilt").save_pretrained(tmp_path / "own")
    add = "model", "kie", tmp_path / "own", "--json"
    assert as_json(blindmark(*add, "--name", "lines"))["boxes"] == "segment"
    other = shutil.copytree(tmp_path / "own", tmp_path / "other")
    assert "weights of an earlier checkpoint" in blindmark(*add, other, fails=True).stderr
    tagger_of("lilt", initializer_range=0.1).model.save_pretrained(other)
    assert as_json(blindmark(*add, other, "--name", "two", "--boxes", "word"))["seeds"]
    blindmark("model", "save", "lines", tmp_path / "lines")
    blindmark("model", "save", "two", tmp_path / "two")
    assert load_tagger(tmp_path / "lines").boxes == "segment"
    assert load_tagger(tmp_path / "two/seed-2").boxes == "word"
    assert "exists" in blindmark("model", "save", "two", tmp_path / "two", fails=True).stderr

    stored = session.get(Model, 1)
    stored.source = Variant({k: value for k, value in stored.source.root.items() if k != "boxes"})
    session.commit()
    blindmark("model", "save", "lines", tmp_path / "earlier")
    assert load_tagger(tmp_path / "earlier").boxes == "word"
