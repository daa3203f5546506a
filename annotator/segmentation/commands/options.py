"""The options that several segmentation commands share."""

import click

from annotator.core.terminal import options


def split_commas(_context: click.Context, _option: click.Parameter, value: str | None) -> list[str]:
    return [part.strip() for part in (value or "").split(",") if part.strip()]


ignore_option = click.option(
    "--ignore",
    multiple=True,
    metavar="VALUE",
    help="A mask id, colour or class name that counts nowhere. May be repeated.",
)
stretch_option = click.option(
    "--stretch",
    is_flag=True,
    help="Take maps of another shape than their page, from a model that saw the page resized.",
)
scoring_options = options(
    click.option(
        "--clip",
        type=click.FloatRange(0, 0.5, max_open=True),
        default=0.05,
        show_default=True,
        help="Share of outliers to clip.",
    ),
    click.option(
        "--clip-rule",
        type=click.Choice(["each_sign", "paper"]),
        default="each_sign",
        show_default=True,
        help="Take the share of each sign's values, or of all pixels.",
    ),
    click.option(
        "--otsu-rule",
        type=click.Choice(["released", "paper"]),
        default="released",
        show_default=True,
        help="Follow the authors' released code, or their text.",
    ),
)
