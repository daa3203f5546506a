"""The folders for training, as the real `datasets` and a LayoutLMv3 processor take them."""

import io
import json
import zipfile

import datasets
import pytest
from PIL import Image

from tests.factories.annotation import (
    RIGHT,
    annotation_study,
    annotators,
    answer_next,
    gold_from_labels,
    span,
)
from tests.factories.labelled import receipt, write_invoice
from tests.factories.pages import image_bytes, write


@pytest.fixture
def load(blindmark, tmp_path):
    def exported(form, title="Gold"):
        folder = tmp_path / f"{form}-{len(list(tmp_path.iterdir()))}"
        blindmark("annotation", "export", title, folder, "--format", form)
        return datasets.load_dataset(str(folder), cache_dir=str(tmp_path / "cache"))

    return exported


@pytest.fixture
def partly_decided(blindmark, session, tmp_path):
    """Gold for three pages. The second's total is undecided, and the third's is seen twice."""
    annotation_study(session, title="Gold")
    again = RIGHT | {"total": RIGHT["total"] | {"secondary": [span(3)]}}
    lines = [
        json.dumps({"doc_id": f"page-{number}", "fields": fields})
        for number, fields in enumerate([RIGHT, {"title": RIGHT["title"]}, again], 1)
    ]
    file = write(tmp_path / "gold.jsonl", "\n".join(lines))
    blindmark("annotation", "import", "Gold", file, "--as", "gold")


def by_id(splits):
    return {row["id"]: row for split in splits.values() for row in split}


def layoutlmv3_processor():
    """Its vocabulary is single bytes, so that nothing is downloaded."""
    from tokenizers.pre_tokenizers import ByteLevel
    from transformers import LayoutLMv3ImageProcessorPil, LayoutLMv3Processor, LayoutLMv3Tokenizer

    pieces = ["<s>", "<pad>", "</s>", "<unk>", "<mask>", *sorted(ByteLevel.alphabet())]
    tokenizer = LayoutLMv3Tokenizer(vocab={piece: n for n, piece in enumerate(pieces)}, merges=[])
    return LayoutLMv3Processor(LayoutLMv3ImageProcessorPil(apply_ocr=False), tokenizer)


def test_tags_have_names_and_go_straight_into_a_processor(partly_decided, load):
    splits = load("huggingface")
    assert {name: len(split) for name, split in splits.items()} == dict.fromkeys(
        ("train", "validation", "test"), 1
    )
    names = splits["train"].features["ner_tags"].feature.names
    assert names == ["O", "B-title", "I-title", "B-total", "I-total"]
    rows = by_id(splits)
    assert {name: row["ner_tags"] for name, row in rows.items()} == {
        "page-1": [0, 1, 2, 0, 0, 3],
        "page-2": [-100, 1, 2, -100, -100, -100],
        "page-3": [0, 1, 2, -100, 0, 3],
    }
    assert rows["page-1"]["bboxes"][5] == [225, 200, 325, 300]
    batch = datasets.concatenate_datasets(list(splits.values()))[:]
    encoded = layoutlmv3_processor()(
        batch["image"],
        batch["tokens"],
        boxes=batch["bboxes"],
        word_labels=batch["ner_tags"],
        padding=True,
        return_tensors="pt",
    )
    assert encoded["pixel_values"].shape == (3, 3, 224, 224)
    taught = {
        n: set(labels.tolist()) for n, labels in zip(batch["id"], encoded["labels"], strict=True)
    }
    assert (taught["page-1"], taught["page-2"]) == ({-100, 0, 1, 2, 3}, {-100, 1, 2})


def test_no_format_teaches_an_undecided_field_as_absent(partly_decided, load, blindmark, tmp_path):
    lines = blindmark("annotation", "export", "Gold", "-", "--format", "bio").stdout.splitlines()
    tags = {row["id"]: row["ner_tags"] for row in map(json.loads, lines)}
    assert tags["page-2"] == [None, "B-title", "I-title", None, None, None]
    assert by_id(load("donut")).keys() == {"page-1", "page-3"}
    for form in ("funsd", "docile"):
        said = blindmark("annotation", "export", "Gold", tmp_path / f"a.{form}.zip").stderr
        assert "a field is undecided: 1." in said
        with zipfile.ZipFile(tmp_path / f"a.{form}.zip") as archive:
            assert [name for name in archive.namelist() if "page-2" in name] == []


def test_a_document_keeps_one_split_as_gold_grows(session, load):
    study = annotation_study(session, pages=20, title="Gold", double_share=0)
    [(person, _token)] = annotators(session, study, 1)
    dealt = []
    for count in (7, 13):
        for _page in range(count):
            answer_next(session, person)
        dealt.append({name: set(split["document"]) for name, split in load("donut").items()})
    assert {name: len(split) for name, split in dealt[1].items()} == {
        "train": 16,
        "validation": 2,
        "test": 2,
    }
    assert all(early <= dealt[1][name] for name, early in dealt[0].items())


def test_the_pages_of_one_pdf_stay_together(blindmark, load, tmp_path):
    gold_from_labels(blindmark, write_invoice(tmp_path / "in"), "DocILE", "whole_documents = false")
    [(name, split)] = load("huggingface").items()
    assert (name, list(split["document"])) == ("train", ["a1", "a1"])


def test_cord_keeps_its_splits_and_gives_its_own_parse(blindmark, load, tmp_path):
    for shade, (name, split) in enumerate([("2024-01-01", "test"), ("b", "train"), ("c", "dev")]):
        write(tmp_path / f"cord/image/{name}.png", image_bytes(shade=shade))
        write(tmp_path / f"cord/json/{name}.json", receipt(split))
    gold_from_labels(blindmark, tmp_path / "cord", "CORD")
    splits = load("donut")
    ids = {name: list(split["id"]) for name, split in splits.items()}
    assert ids == {"train": ["b"], "validation": ["c"], "test": ["_2024-01-01"]}
    assert json.loads(splits["test"][0]["ground_truth"]) == {
        "gt_parse": {
            "menu": [
                {"nm": "Iced tea", "cnt": "2", "price": "9,000", "sub": {"nm": "less sugar"}},
                {"nm": "Bun", "price": "4,000"},
            ],
            "total": {"total_price": "13,000"},
        }
    }


def test_the_browser_says_what_a_download_leaves_out(
    client, session, organiser, blindmark, tmp_path
):
    study = annotation_study(session, organiser)
    lines = [
        {"doc_id": "page-1", "fields": RIGHT},
        {"doc_id": "page-2", "fields": {"title": RIGHT["title"]}},
    ]
    file = write(tmp_path / "gold.jsonl", "\n".join(map(json.dumps, lines)))
    blindmark("annotation", "import", study.id, file, "--as", "gold")
    url, chosen = f"/annotation/{study.id}/export", {"format": "donut", "whose": "gold"}
    assert "a field is undecided: 1." in client.post(url, data=chosen).text
    with client.post(url, data=chosen | {"rest": ""}) as sent:
        assert len(zipfile.ZipFile(io.BytesIO(sent.data)).namelist()) == 3
    assert "is undecided" not in client.get(f"/annotation/{study.id}").text


def test_the_browser_downloads_the_folder_as_a_zip(client, session, organiser):
    study = annotation_study(session, organiser, double_share=0)
    answer_next(session, annotators(session, study, 1)[0][0])
    assert 'value="huggingface"' in client.get(f"/annotation/{study.id}").text
    chosen = {"format": "huggingface", "whose": "gold"}
    with client.post(f"/annotation/{study.id}/export", data=chosen) as sent:
        archive = zipfile.ZipFile(io.BytesIO(sent.data))
    assert archive.namelist() == ["train/000001.png", "train/metadata.jsonl", "README.md"]
    assert Image.open(archive.open("train/000001.png")).mode == "RGB"
