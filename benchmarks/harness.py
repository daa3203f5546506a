"""The command line and the summaries that every benchmark shares."""

import json
import math
import statistics
import time
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import click

Part = Callable[[bool], Mapping[str, Any]]


def main(
    parts: Mapping[str, Part],
    *,
    quick: Sequence[str] | None = None,
    usual: Sequence[str] | None = None,
) -> None:
    """Run the parts, each a function from "is this a quick run?" to figures, and print them all.

    `quick` names the parts that `--quick` runs; by default, the `usual` ones. Those are all,
    unless some take so long that they run only by name.
    """

    @click.command()
    @click.option(
        "--quick", "is_quick", is_flag=True, help="End in a minute or two, on less input."
    )
    @click.option("--json", "as_json", is_flag=True, help="Print JSON.")
    @click.option("--part", "chosen", multiple=True, type=click.Choice(list(parts)))
    def run(is_quick: bool, as_json: bool, chosen: Sequence[str]) -> None:
        figures: dict[str, Any] = {}
        for name in chosen or (is_quick and quick) or usual or parts:
            figures |= parts[name](is_quick)
        click.echo(json.dumps(figures, indent=2) if as_json else "\n".join(_lines(figures)))

    run()


def _lines(figures: Mapping[str, Any], prefix: str = "") -> list[str]:
    lines = []
    for name, value in figures.items():
        if isinstance(value, Mapping):
            lines += _lines(value, f"{prefix}{name}.")
        else:
            shown = f"{value:.4g}" if isinstance(value, float) else value
            lines.append(f"{prefix + name:<56}{shown}")
    return lines


def seconds(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def spread(milliseconds: Sequence[float]) -> dict[str, float]:
    ordered = sorted(milliseconds)
    return {
        "n": len(ordered),
        "median_ms": statistics.median(ordered),
        "p95_ms": ordered[math.ceil(0.95 * len(ordered)) - 1],
    }
