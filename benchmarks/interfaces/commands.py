"""Every command that ends by itself, in an order in which each has something to work on."""

import shlex
import subprocess
import time
from pathlib import Path

from annotator.core.home import Home
from annotator.demo.raters import simulate
from annotator.studies.operations import find_study
from annotator.studies.participants import participants_of
from benchmarks.live import BLINDMARK, OWN_HOME

PREPARING = """
--help
organiser add owner
inspect scans/0.json
import scans --no-ocr
import letters.pdf --no-ocr
import photos
collection list
study create Forms.toml
study revise Forms Forms.toml
annotation drafts Forms
study open Forms
annotation import Forms first.jsonl --annotator first
annotation import Forms second.jsonl --annotator second
study create Gold.toml --open
annotation import Gold first.jsonl --as gold
study create Review.toml
masks blobs
train segmentation blobs --name light --steps 60 --crop 64
model add mine net.py:build
model layers light
model save light light.safetensors
model patches light blobs --draws 3
run segmentation light blobs --name maps
run maps maps/maps.csv blobs --name given
run bring maps/answers.csv --collection blobs --name brought
score maps/0-body.npy blobs/masks/0.png --classes blobs/classes.txt --class body
model add sorter annotator.demo.shortcut:build_classifier --size 48 64 --single-label
run classification sorter shades --name sorted
train kie Gold --name reader --base base --epochs 2 --learning-rate 0.01
model kie base --name untrained
run kie reader --study Gold --name fields --steps 4
run words words.csv --study Gold --name words
run drafts fields Review
study create Draft.toml
study create Heatmaps.toml
study open Heatmaps
study create Rubric.toml --open
"""
READING = """
model list
run list
run show maps
run show fields
run export maps scores.csv
run picture maps grid.pdf
run figures fields figures.csv
study list
study people Heatmaps
annotation status Forms
annotation pages Forms
annotation export Forms gold.jsonl
annotation export Forms gold.bio.jsonl
annotation export Forms gold.layer.jsonl
annotation export Forms gold.zip
annotation export Forms gold.huggingface.zip
annotation export Forms gold.docile.zip
annotation export Forms all.csv --of all
rating status Draft
study plan Draft
study preregister Draft preregistration.txt
rating status Heatmaps
rating unblind Heatmaps --yes
study close Rubric
report Forms
report Forms -o forms.zip
report Heatmaps
report Heatmaps -o heatmaps.html
report Heatmaps -o heatmaps.xlsx
report Heatmaps -o heatmaps.pdf
report Heatmaps -o heatmaps.raw.csv
report Rubric -o rubric.html
agreement ratings ratings.csv
agreement ratings ratings.csv -o ratings.html
agreement metrics ratings.csv --human value --metrics pg,ch,acs --by method
compare ratings ratings.csv --by method
compare pairs pairs.csv
agreement spans first.jsonl second.jsonl
job list
audit
check
backup backup.zip
restore backup.zip --home restored
"""
CHANGING = """
annotation guideline Forms guideline.txt
annotation reopen Forms 제목 --all
study invite Forms --count 100
study open-link Forms 10
study renew Forms P3
study revoke Forms P3
annotation refer Forms
study create Learned.toml --open
annotation import Learned first.jsonl --as gold
annotation add Learned
annotation drafts Learned
study erase Forms first --yes
study erase Heatmaps P1 --yes
organiser add colleague
organiser reset colleague
organiser list
study share Forms colleague
organiser remove colleague --yes
study design Forms design.toml
study copy Forms Copy
study delete Copy --yes
run segmentation light blobs --name later --page 0 --background
run cancel later
run resume later --background
job cancel 1
job resume 1
job dismiss 1
study delete Forms --yes
study delete Heatmaps --yes
study delete Draft --yes
run delete maps --yes
run delete given --yes
run delete brought --yes
run delete later --yes
model delete light --yes
collection delete blobs --yes
"""


def time_commands(folder: Path, script: str) -> dict[str, float]:
    """Seconds for each line, start-up included."""
    seconds = {}
    for line in script.strip().splitlines():
        command = [*BLINDMARK, "--home", "home", *shlex.split(line)]
        started = time.perf_counter()
        done = subprocess.run(command, cwd=folder, env=OWN_HOME, capture_output=True, text=True)
        seconds[line] = time.perf_counter() - started
        if done.returncode:
            raise RuntimeError(f"blindmark {line} failed:\n{done.stderr}")
    return seconds


def simulate_raters(home: Home) -> None:
    with home.session() as session:
        for title in ("Heatmaps", "Rubric"):
            for participant in participants_of(session, find_study(session, title)):
                participant.simulated = True
                simulate(session, participant)
        session.commit()
