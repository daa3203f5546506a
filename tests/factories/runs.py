"""Small folders of images, masks and maps, and the collections and runs made from them."""

import numpy as np
from PIL import Image

from annotator.classification.settings import ClassifierSource
from annotator.core.home import home_of
from annotator.runs.operations import register_model
from annotator.runs.stored import ModelLayer
from annotator.segmentation.imported_maps import read_maps, store_maps
from annotator.segmentation.importing import read_dataset, store_dataset
from annotator.segmentation.map_tables import table_on_disk
from annotator.segmentation.settings import Importing, Scoring
from annotator.segmentation.stored import SegmenterSource

CLASSES = "name,color\nbackground,#000000\ntext,#ff0000\nseal,#0000ff\n"
COLORS = np.array([[0, 0, 0], [255, 0, 0], [0, 0, 255]], np.uint8)


def page_labels(number):
    """48 rows by 32 columns, in blocks of 8."""
    return np.random.default_rng(number).integers(0, 3, (6, 4), np.uint8).repeat(8, 0).repeat(8, 1)


def write_dataset(folder, pages=3):
    """images/p0.png…, masks/p0.png… and classes.csv. Each class has its own shade."""
    for part in ("images", "masks"):
        (folder / part).mkdir(parents=True)
    for number in range(pages):
        mask = COLORS[page_labels(number)]
        Image.fromarray(mask).save(folder / "masks" / f"p{number}.png")
        Image.fromarray(230 - mask // 2).save(folder / "images" / f"p{number}.png")
    (folder / "classes.csv").write_text(CLASSES)
    return folder


def write_maps(folder, pages=3):
    """For the class text: "exact" is its region and "everywhere" is 1 on the whole page."""
    folder.mkdir(parents=True)
    rows = ["file,page,class,method"]
    np.save(folder / "everywhere.npy", np.ones((6, 4)))
    for number in range(pages):
        np.save(folder / f"{number}.npy", page_labels(number) == 1)
        rows += [f"{number}.npy,p{number},text,exact", f"everywhere.npy,p{number},text,everywhere"]
    (folder / "maps.csv").write_text("\n".join(rows))
    return folder / "maps.csv"


def unet(session, name="m"):
    """A record with no weights."""
    source = SegmenterSource(class_count=3, architecture="l-unet")
    return register_model(session, name=name, kind="segmentation", digest="", source=source)


def classifier(session, name="sorter"):
    """A record with no weights."""
    layer = ModelLayer(name="body", kind="Conv2d", shape=(4, 8, 8), refused={})
    source = ClassifierSource(class_count=2, layers=[layer], usual_layer="body")
    return register_model(session, name=name, kind="classification", digest="", source=source)


def masked_collection(session, folder, pages=3):
    paths = [write_dataset(folder, pages)]
    dataset = read_dataset(home_of(session).files, paths, Importing(), report=lambda _: None)
    collection = store_dataset(session, folder.name, dataset)
    session.commit()
    return collection


def imported_run(session, folder, pages=3):
    """A finished run that needs no model."""
    collection = masked_collection(session, folder / "blocks", pages)
    table = table_on_disk(write_maps(folder / "maps", pages))
    maps = read_maps(session, collection, table, Scoring(), report=lambda _: None)
    run = store_maps(session, collection, maps, "Given maps")
    session.commit()
    return run
