"""Deals a study's documents into train, validation and test, so that none is in two."""

from collections.abc import Mapping
from random import Random

from sqlalchemy import select
from sqlalchemy.orm import Session

from annotator.annotation.tables import Item
from annotator.formats.namesakes import SPLIT_OF
from annotator.pages.tables import Page
from annotator.studies.tables import Study

SPLITS = ("train", "validation", "test")

# The first ten are dealt in this order, so that even three documents fill every split.
_TEN = ("train", "test", "validation", *["train"] * 7)


def splits_of(session: Session, study: Study) -> dict[int, str]:
    """By document. One keeps its split as gold grows, and as pages are added to the study."""
    query = select(Page.document_id, Page.meta).join(Item, Item.page_id == Page.id)
    pages = session.execute(query.where(Item.study_id == study.id).order_by(Item.id))
    stated = {document: _stated(meta) for document, meta in pages}
    splits, rng, hand = {}, Random(f"splits {study.seed}"), list(_TEN)
    # A lone folder called test is a name, and no division.
    is_divided = len({"train", *filter(None, stated.values())}) > 1 and "train" in stated.values()
    for document, split in stated.items():
        if split and is_divided:
            splits[document] = split
        else:
            splits[document] = hand.pop(0)
            hand = hand or rng.sample(_TEN, len(_TEN))
    return splits


def _stated(meta: Mapping[str, str]) -> str | None:
    """The split that the page's file gave, or else the nearest folder that is named for one."""
    names = [meta.get("split", ""), *reversed(meta.get("folder", "").split("/"))]
    return next(filter(None, (SPLIT_OF.get(name.lower()) for name in names)), None)
