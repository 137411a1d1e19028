"""What the training benchmarks share: running jobs, small data sets, and summing up seeds."""

from __future__ import annotations

import os
import random
import shutil
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import mean
from typing import Any, TypeVar

from common import CACHE, DATA, fruitdet

ACFR = DATA / "acfr-apples"

Job = TypeVar("Job")
Result = TypeVar("Result")


def train(name: str, data: Path, *arguments: object) -> dict[str, Any]:
    out = CACHE / f"{name}.safetensors"
    return fruitdet("train", "--data", data, "--out", out, "--force", *arguments)


def side_by_side(work: Callable[[Job], Result], jobs: Iterable[Job]) -> list[Result]:
    """For jobs on one thread each, of so many steps, whose results no clock changes."""
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        return list(pool.map(work, jobs))


def few_acfr_pictures(n: int, seed: int, *, with_fruit: bool = False) -> Path:
    """A data set of so many random training pictures, and no others."""
    folder = CACHE / f"acfr-{n}-{seed}"
    shutil.rmtree(folder, ignore_errors=True)
    labels = sorted((ACFR / "labels/train").iterdir())
    labels = [path for path in labels if path.stat().st_size or not with_fruit]
    for part in ("images", "labels"):
        (folder / part).mkdir(parents=True)
    for path in random.Random(seed).sample(labels, n):
        shutil.copy(path, folder / "labels")
        shutil.copy(next((ACFR / "images/train").glob(f"{path.stem}.*")), folder / "images")
    (folder / "data.yaml").write_text("train: images\nnames: [apple]\n")
    return folder


def spread(values: Sequence[float]) -> str:
    return f"{mean(values):.1f} ({min(values):.1f} to {max(values):.1f})"
