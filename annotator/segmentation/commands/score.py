"""`blindmark score`, which needs no home."""

from pathlib import Path

import click

from annotator.core.errors import UserError
from annotator.core.terminal import (
    encoding_option,
    existing_file,
    json_option,
    print_json,
    print_notes,
    print_table,
)
from annotator.segmentation.array_files import ArrayFile
from annotator.segmentation.class_lists import read_class_file
from annotator.segmentation.commands.options import ignore_option, scoring_options, stretch_option
from annotator.segmentation.value_images import read_mask
from xai_core.errors import XaiError
from xai_core.maps.postprocess import ClippedMap, ClipRule, OtsuRule
from xai_core.segmentation.masks import MaskDecoder
from xai_core.segmentation.metrics.scoring import Scorer


@click.command()
@click.argument("map_file", metavar="MAP", type=existing_file)
@click.argument("mask", type=existing_file)
@click.option(
    "--classes", type=existing_file, required=True, help="Table of name, and color or id."
)
@click.option("--class", "name", required=True, help="The class that the map explains.")
@click.option("--key", default="", help="The array to read, if MAP holds several.")
@stretch_option
@scoring_options
@ignore_option
@encoding_option
@json_option
def score(
    *,
    map_file: Path,
    mask: Path,
    classes: Path,
    name: str,
    key: str,
    stretch: bool,
    clip: float,
    clip_rule: ClipRule,
    otsu_rule: OtsuRule,
    ignore: tuple[str, ...],
    encoding: str | None,
    as_json: bool,
) -> None:
    """Score one map against a mask: PG, CH, ACS and adaptive ACS.

    MAP is a .npy, .npz or .pt file or a grey image, in the mask's shape at any scale. Channels
    are summed.

    Example: blindmark score map.npy mask.png --classes classes.csv --class text
    """
    listed = read_class_file(classes, ignore=ignore, encoding=encoding)
    print_notes(listed.notes)
    try:
        label = listed.classes.index(name)
    except XaiError as error:
        raise UserError(f"{classes}: {error}") from error
    labels = read_mask(mask, MaskDecoder(listed.classes), name=str(mask))
    file, count = ArrayFile(map_file, str(map_file)), len(listed.classes.names)
    values = file.map(labels.shape, key=key, stretch=stretch, classes=count)
    scores = Scorer(labels, otsu_rule=otsu_rule).score(
        ClippedMap(values, clip, rule=clip_rule), label
    )
    if as_json:
        reasons = {f"{metric}_reason": reason for metric, reason in scores.reasons.items()}
        print_json(scores.figures() | reasons | {"pg_tied": scores.tied})
    else:
        notes = {"pg": "several cells share the maximum"} if scores.tied else {}
        notes |= scores.reasons
        rows = [
            (metric, value, notes.get(metric, "")) for metric, value in scores.figures().items()
        ]
        print_table(["Metric", "Score", "Note"], rows)
