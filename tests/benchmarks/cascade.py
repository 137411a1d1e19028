"""The shipped cascade's accuracy and speed, and the four experiments of its paper."""

from __future__ import annotations

import random
import shutil
from collections.abc import Iterator
from pathlib import Path

from PIL import Image

from common import CACHE, COMMAND, DATA, fruitdet, output_of, print_table
from study import side_by_side, spread, train

ORCHARD = DATA / "orchard"
SEEDS = (1, 2)
N_PICTURES, STEPS = 300, 2000
VARIANTS = {
    "The default recipe, on real pictures": "synth=0",
    "The paper's centre loss, 0.05": "synth=0 centre-loss=0.05",
    "No centre loss": "synth=0 centre-loss=0",
    "No mining": "synth=0 mining=false",
    "Composed scenes only": "synth=1",
    "Real and composed": "synth=0.5",
}
OCCLUSIONS = {"Light": "0-0.2", "Medium": "0.2-0.5", "Heavy": "0.5-1"}


def list_apples(split: str, n: int | None = None) -> Path:
    """A data set of that split's pictures of apples, or of a draw from them."""
    folder = CACHE / f"apples-{split}"
    folder.mkdir(exist_ok=True)
    paths = sorted((ORCHARD / "images" / split).glob("*apple-*"))
    (folder / "all.txt").write_text(
        "\n".join(map(str, random.Random(1).sample(paths, n or len(paths))))
    )
    (folder / "data.yaml").write_text("train: all.txt\nnames: [apple]\n")
    return folder


def shipped_rows() -> Iterator[list[object]]:
    frames = []
    for path in sorted((DATA / "trees/images/val").iterdir()):
        frames.append(CACHE / f"{path.stem}.png")
        Image.open(path).reduce(2).crop((160, 60, 800, 540)).save(frames[-1])
    for model in ("cascade", "orchard"):
        scores = [
            fruitdet("eval", "--model", model, "--classes", "apple", "--any-class", DATA / name)
            for name in ("orchard", "trees")
        ]
        times = [
            fruitdet("bench", "--model", model, "--threads", 1, "--picture", frame)["frame_ms"]
            for frame in frames
        ]
        yield [model, *(score["f1"] for score in scores), spread([1000 / ms for ms in times])]


def run_variant(job: tuple[Path, str, int]) -> float:
    data, changes, seed = job
    options = ["--config", "cascade", "--steps", STEPS, "--threads", 1, "--seed", seed]
    options += [f"--set={change}" for change in ["validations=1", *changes.split()]]
    model = train(f"cascade {changes} {seed}", data, *options)["model"]
    return float(
        fruitdet("eval", "--model", model, "--classes", "apple", "--threads", 1, ORCHARD)["f1"]
    )


def variant_rows() -> Iterator[list[object]]:
    data = list_apples("train", N_PICTURES)
    for name, changes in VARIANTS.items():
        yield [name, spread(side_by_side(run_variant, [(data, changes, seed) for seed in SEEDS]))]


def occlusion_rows() -> Iterator[list[object]]:
    backgrounds = CACHE / "weeds"
    backgrounds.mkdir(exist_ok=True)
    for path in (ORCHARD / "images/val").glob("weeds-*"):
        shutil.copy(path, backgrounds)
    for name, hidden in OCCLUSIONS.items():
        out = CACHE / f"hidden-{hidden}"
        shutil.rmtree(out, ignore_errors=True)
        options = [
            "--backgrounds",
            backgrounds,
            "--hidden",
            hidden,
            "--count",
            400,
            "--max-cutouts",
            100,
        ]
        output_of(COMMAND, "synth", list_apples("val"), *options, "--out", out)
        score = fruitdet("eval", "--model", "cascade", "--split", "train", out)
        yield [f"{name} occlusion, {hidden} hidden", f"{score['f1']:.1f}"]


def main() -> None:
    header = ["Model", "F1, apples of orchard val", "F1, trees", "Frames a second at 640x480"]
    print_table("The shipped models, on one core", header, shipped_rows())
    print_table(
        "The paper's experiments", ["Experiment", "F1"], [*variant_rows(), *occlusion_rows()]
    )
