"""Our GrabCut beside OpenCV's, on real fruit: how well the masks agree, and the time they take."""

from __future__ import annotations

import random
import subprocess
import time
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

import cv2
import numpy as np

from common import BUILD, CACHE, DATA, print_table

SOURCES = [("orchard", "train", 100), ("acfr-apples", "train", 50), ("wgisd", "train", 50)]
MIN_SIDE = 24
SLACK, MARGIN = 0.1, 0.5  # of a label's size, on each side: to the rectangle, and to the crop
ROUNDS = 5

Rectangle = tuple[int, int, int, int]


class Result(NamedTuple):
    n_drawn: int
    agreement: float
    own_agreement: float  # of OpenCV with itself, from another seed
    our_ms: float
    their_ms: float


def grown(label: list[float], share: float, width: int, height: int) -> Rectangle:
    x, y, w, h = label
    left, right = (round(np.clip(x + s * w * (0.5 + share), 0, 1) * width) for s in (-1, 1))
    top, bottom = (round(np.clip(y + s * h * (0.5 + share), 0, 1) * height) for s in (-1, 1))
    return left, top, right - left, bottom - top


def fruit(name: str, split: str) -> Iterator[tuple[np.ndarray, Rectangle]]:
    """Crops around labels drawn at random, each with its rectangle."""
    labels = [
        (path.stem, [float(number) for number in row.split()[1:]])
        for path in sorted((DATA / name / "labels" / split).iterdir())
        for row in path.read_text().splitlines()
    ]
    pictures = {path.stem: path for path in (DATA / name / "images" / split).iterdir()}
    random.Random(0).shuffle(labels)
    for stem, label in labels:
        picture = cv2.imread(str(pictures[stem]))
        assert picture is not None
        height, width = picture.shape[:2]
        if min(label[2] * width, label[3] * height) < MIN_SIDE:
            continue
        left, top, w, h = grown(label, MARGIN, width, height)
        x, y, *size = grown(label, SLACK, width, height)
        yield picture[top : top + h, left : left + w].copy(), (x - left, y - top, size[0], size[1])


def opencv(crop: np.ndarray, rectangle: Rectangle, seed: int) -> tuple[np.ndarray, float]:
    marks, models = np.zeros(crop.shape[:2], np.uint8), np.zeros((2, 1, 65))
    cv2.setRNGSeed(seed)
    start = time.perf_counter()
    cv2.grabCut(crop, marks, rectangle, models[0], models[1], ROUNDS, cv2.GC_INIT_WITH_RECT)
    elapsed = time.perf_counter() - start
    return marks.ravel() & 1, 1000 * elapsed


def ours(
    cutter: subprocess.Popen[str], crop: np.ndarray, rectangle: Rectangle
) -> tuple[np.ndarray, float]:
    assert cutter.stdin and cutter.stdout
    cv2.imwrite(str(CACHE / "crop.png"), crop)
    print(*rectangle, CACHE / "crop.png", file=cutter.stdin, flush=True)
    microseconds, digits = cutter.stdout.readline().split()
    return np.frombuffer(digits.encode(), np.uint8) & 1, int(microseconds) / 1000


def iou(first: np.ndarray, second: np.ndarray) -> float:
    return float(np.count_nonzero(first & second) / np.count_nonzero(first | second))


def compare(cutter: subprocess.Popen[str], name: str, split: str) -> Iterator[Result]:
    """Passes over fruit of which OpenCV keeps nothing, where agreeing would be too easy."""
    n_drawn = 0
    for crop, rectangle in fruit(name, split):
        n_drawn += 1
        their_mask, their_ms = opencv(crop, rectangle, 1)
        if their_mask.any():
            our_mask, our_ms = ours(cutter, crop, rectangle)
            again, _ = opencv(crop, rectangle, 2)
            yield Result(
                n_drawn, iou(our_mask, their_mask), iou(again, their_mask), our_ms, their_ms
            )
            n_drawn = 0


def row(name: str, results: list[Result]) -> list[object]:
    n_drawn, agreement, own_agreement, our_ms, their_ms = np.sum(results, axis=0)
    n = len(results)
    ious = [f"{agreement / n:.3f}", f"{own_agreement / n:.3f}"]
    speed = f"{their_ms / our_ms:.1f}x"
    return [name, f"{n} of {n_drawn:.0f}", *ious, our_ms / n, their_ms / n, speed]


def main() -> None:
    cv2.setNumThreads(1)
    program, pipe = BUILD / "tests/data/timed-cut", subprocess.PIPE
    with subprocess.Popen([program], stdin=pipe, stdout=pipe, text=True) as cutter:
        results = {
            name: list(islice(compare(cutter, name, split), count))
            for name, split, count in SOURCES
        }
    results["all"] = sum(results.values(), [])
    header = ["Data", "Fruit", "IoU", "OpenCV with itself", "ms", "OpenCV, ms", "Speed"]
    title = f"GrabCut beside OpenCV {cv2.__version__}"
    print_table(title, header, (row(name, each) for name, each in results.items()))
