"""Models trained by the command, on the test splits that the FruitDet paper scores on."""

from __future__ import annotations

from pathlib import Path

from common import DATA, fruitdet, print_table
from study import side_by_side, train

# Grapes are told apart by their colour, so theirs is left nearly as it is.
GRAPES = ["colour=0.1", "light=0.6", "rate=0.006", "zoom-out=0.7", "zoom-in=1.4", "side=192"]

# The data, the steps, the options and the changes to the recipe.
RUNS: dict[str, tuple[str, int, list[str], list[str]]] = {
    "fine-tuned-acfr": ("acfr-apples", 6000, [], ["rate=0.004"]),
    "fine-tuned-wgisd": ("wgisd", 5000, [], GRAPES),
    "paper-acfr": ("acfr-apples", 1680, ["--config", "paper", "--recipe", "paper"], ["side=256"]),
}


def choose_threshold(model: str, data: Path) -> float:
    """The highest at which the 11-point AP on val is within a point of its best."""
    options = ["--model", model, "--threads", 1, data]
    aps = {
        t / 20: fruitdet("eval", "--threshold", t / 20, *options)["voc_ap20"] for t in range(1, 11)
    }
    return max(t for t, ap in aps.items() if ap >= max(aps.values()) - 1)


def score_on_test(model: str, data: Path) -> list[object]:
    options = ["--model", model, "--split", "test", "--threads", 1, data]
    scores = [fruitdet("eval", *options)]
    if (data / "images/val").is_dir():
        scores.append(fruitdet("eval", "--threshold", choose_threshold(model, data), *options))
    cells = [
        f"{s['voc_ap20']:.1f} / {s['voc_precision20']:.1f} at {s['threshold']:.2f}" for s in scores
    ]
    return [scores[0]["ap20"], scores[0]["ap50"], *cells]


def run(name: str) -> list[object]:
    data, steps, options, changes = RUNS[name]
    settings = [f"--set={change}" for change in changes]
    model = train(name, DATA / data, *options, *settings, "--steps", steps, "--threads", 1)["model"]
    return [name, steps, *score_on_test(model, DATA / data)]


def main() -> None:
    header = [
        "Run",
        "Steps",
        "AP20",
        "AP50",
        "11-point AP / precision",
        "With val's best threshold",
    ]
    print_table("On each test split", header, side_by_side(run, RUNS))
