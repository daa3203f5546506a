"""Saves every file and runs every command of the tutorials, in their order."""

import csv
import json
import re
import runpy
import shlex
import shutil
import string
from pathlib import Path

import numpy as np
import pytest
import torch
from PIL import Image
from sqlalchemy import select
from transformers import BertTokenizer, LayoutLMConfig, LayoutLMModel

from annotator.annotation.adjudication import adjudicate, disputes, find_item
from annotator.annotation.answers import PageSubmission
from annotator.annotation.claims import claim, find_assignment
from annotator.demo.raters import simulate
from annotator.kie.settings import DEFAULT_BASE
from annotator.studies.participants import participants_of
from annotator.studies.tables import Study
from tests.factories.annotation import ABSENT, answer_next, ok, submission

TUTORIALS = Path(__file__).parents[1] / "docs" / "tutorials"
# A block that is not a script is the file whose name ends the sentence above it.
BLOCKS = re.compile(r"(?:`([^`\n]+)`:\n\n)?```(\w+)\n(.*?)```", re.DOTALL)


@pytest.fixture
def follow(blindmark, home, tmp_path, monkeypatch):
    """follow(page, people) calls `people` where it says to serve. Returns each command's output."""
    monkeypatch.chdir(tmp_path)

    def run(page, people, *, saved=lambda name: None):
        printed = {}
        for name, language, text in BLOCKS.findall((TUTORIALS / page).read_text("utf-8")):
            if language != "sh":
                Path(name).write_text(text, "utf-8")
                saved(name)
                continue
            for program, *arguments in map(shlex.split, text.splitlines()):
                assert program == "blindmark"
                if arguments == ["serve"]:
                    let_in(home, people)
                else:
                    printed[" ".join(arguments)] = blindmark(*arguments).stdout
        return printed

    return run


def let_in(home, people):
    with home.session() as session:
        study = session.scalar(select(Study).order_by(Study.id.desc()))
        people(session, study, participants_of(session, study))
        session.commit()


def first_words(item, count):
    return ok(*[i for i, word in enumerate(item.page.words) if word.text.isalnum()][:count])


def annotate(session, study, people):
    """Both agree on the recipient. The second takes a word too many for the date."""
    first, second, third = people
    for person, count in ((first, 1), (second, 2)):
        while token := claim(session, person).current:
            date = first_words(find_assignment(session, person, token).item, count)
            answer_next(session, person, {"date": date, "recipient": ABSENT})
    while token := disputes(session, study).current:
        item = find_item(session, study, token)
        ruling = submission({"date": first_words(item, 1)}, item.revision)
        adjudicate(session, study, token, PageSubmission(**ruling), by=third)


def rate(session, _study, people):
    for person in people:
        simulate(session, person)


def rows_of(name):
    return list(csv.DictReader(Path(name).read_text("utf-8-sig").splitlines()))


def test_gold_from_scans(follow, shared):
    Path("scans").mkdir()
    form = min((shared / "funsd" / "testing_data").rglob("*.png")).stem
    for pattern in (f"funsd/testing_data/*/{form}.*", "pdf/scotus*", "ocr/hocr/eurotext.*"):
        for file in shared.glob(pattern):
            shutil.copy(file, "scans")
    printed = follow("gold.md", annotate)

    assert "3 pages added" in printed["import scans"]
    assert printed["study create forms.toml"].count("/join/") == 3
    assert re.search(rf"{form} +\S*\d", printed["annotation drafts Forms"])
    gold = [json.loads(line) for line in Path("gold.jsonl").read_text("utf-8").splitlines()]
    assert len(gold) == 3
    assert [row["origin"] for row in rows_of("gold.csv")] == ["adjudication"] * 6
    # One word of two is shared on every page, so no span is exact and Jaccard is a half.
    assert re.search(r"date .* 0\.0%.* (50\.0%|0\.500)", printed["report Forms"])
    assert "Span Jaccard" in Path("agreement.html").read_text("utf-8")
    assert "tabular" in Path("agreement.tex").read_text("utf-8")


def train_net(name):
    """The reader's own training, which the tutorial takes as done."""
    if name != "net.py":
        return
    images, masks = (
        torch.tensor(np.stack([Image.open(f) for f in sorted(Path("camvid", part).iterdir())]))
        for part in ("images", "masks")
    )
    images = (images / 255 - torch.tensor([0.485, 0.456, 0.406])) / torch.tensor(
        [0.229, 0.224, 0.225]
    )
    torch.manual_seed(0)
    net = runpy.run_path(name)["Net"]()
    optimiser = torch.optim.Adam(net.parameters(), 0.005)
    for _ in range(40):
        optimiser.zero_grad()
        logits, truth = net(images.permute(0, 3, 1, 2)), masks[:, ::4, ::4].long()
        torch.nn.functional.cross_entropy(logits, truth, ignore_index=11).backward()
        optimiser.step()
    torch.save(net.state_dict(), "best.pt")


def test_rating_the_heatmaps_of_ones_own_model(follow, shared, blindmark):
    shutil.copytree(shared / "segmentation" / "camvid", "camvid", copy_function=shutil.copyfile)
    Path("camvid").chmod(0o700)
    printed = follow("heatmaps.md", rate, saved=train_net)

    assert "0 sky, 1 building" in printed["masks camvid --ignore 11"]
    run = json.loads(blindmark("run", "show", "streets", "--json").stdout)
    assert run["accuracy"]["accuracy"] > 0.5
    assert "40 main items" in printed["rating status Heatmaps"]
    main = [row for row in rows_of("ratings.raw.csv") if row["role"] == "main"]
    assert len(main) == 3 * 40
    assert {row["method"] for row in main} == {"gradcam", "gradient_x_input", "deeplift", "lrp"}
    # Simulated raters follow ACS, so the ranking must find it.
    said = " ".join(printed["report Heatmaps"].split())
    assert re.search(r"closest to the raters is ACS|ACS(, Otsu)? has the lowest MSE", said)


def save_tiny_base(folder):
    """Under the hub's name, so that the tutorial's command finds it and downloads nothing."""
    text = " ".join(file.read_text("utf-8") for file in sorted(Path("sroie/box").iterdir()))
    words = sorted(set(re.findall(r"[a-z]+|\d+", text.lower())))
    pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *words, *string.punctuation]
    sizes = {"hidden_size": 16, "intermediate_size": 16, "num_attention_heads": 1}
    torch.manual_seed(0)
    config = LayoutLMConfig(vocab_size=len(pieces), num_hidden_layers=1, **sizes)
    LayoutLMModel(config).save_pretrained(folder)
    BertTokenizer(vocab={piece: i for i, piece in enumerate(pieces)}).save_pretrained(folder)


def test_explaining_field_extraction(follow, shared):
    Path("sroie").symlink_to(shared / "sroie")
    save_tiny_base(DEFAULT_BASE)
    printed = follow("fields.md", rate)

    assert "labels by SROIE" in printed["import sroie"]
    assert "Pages stored: 40." in printed["annotation import Receipts --labels SROIE --as gold"]
    assert "on 32 pages, and scored on 8" in printed["train kie Receipts --name reader"]
    axes = {row["axis"] for row in rows_of("figures.csv")}
    assert axes >= {"plausibility", "faithfulness", "modality"}
    assert "32 main items" in printed["rating status Rubric"]
    for figure in ("Krippendorff's α", "rollout", "without"):
        assert figure.lower() in printed["report Rubric"].lower()
    assert Path("rubric.xlsx").read_bytes().startswith(b"PK")
