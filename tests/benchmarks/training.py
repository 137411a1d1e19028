"""The trainer against the clock: a step beside PyTorch's, its memory, and small orchards."""

from __future__ import annotations

import argparse
import os
import time
from collections.abc import Callable, Iterator
from statistics import mean
from unittest import mock

import torch

import train as reference
from common import CACHE, COMMAND, DATA, ROOT, fruitdet, output_of, print_table
from optimizer import Optimizer
from study import ACFR, few_acfr_pictures, spread, train

BATCH, SIDE, STEPS = 16, 192, 60
DRAWS = (1, 2, 3)


def reference_step_ms() -> float:
    times: list[float] = []

    def descend(step: Callable[[], object], optimizer: Optimizer, _: argparse.Namespace) -> None:
        optimizer.rate.fill_(1e-3)
        for _step in range(10 + STEPS):
            start = time.perf_counter()
            step()
            times.append(1000 * (time.perf_counter() - start))

    torch.set_num_threads(min(len(os.sched_getaffinity(0)), 4))
    line = [ROOT / "configs/networks/orchard.yaml", ACFR, "", "--batch", BATCH, "--side", SIDE]
    with mock.patch.object(reference, "descend", descend):
        reference.train(reference.arguments().parse_args([*map(str, line), "--compile"]))
    return mean(times[-STEPS:])  # the first ones compile


def time_a_step() -> None:
    sizes = ["--set", f"batch={BATCH}", "--set", f"side={SIDE}", "--steps", 5 * STEPS]
    ours = train("step", ACFR, "--config", "orchard", *sizes)["step_ms"]
    theirs = reference_step_ms()
    header = ["fruitdet, ms", "PyTorch with --compile, ms", "Ratio"]
    print_table(f"A step of {BATCH} crops of {SIDE} px", header, [[ours, theirs, theirs / ours]])


def memory_rows() -> Iterator[list[object]]:
    for data in (few_acfr_pictures(50, 1), ACFR, DATA / "orchard"):
        line = [COMMAND, "train", "--data", data, "--out", CACHE / "memory", "--force"]
        line += ["--steps", "300", "--set", "cache=32", "--set", "side=128", "--set", "synth=0"]
        # Through time, since a child of this process would start from PyTorch's own peak.
        output_of("time", "--format", "%M", "--output", CACHE / "memory.txt", *line)
        yield [data.name, int((CACHE / "memory.txt").read_text()) // 1024]


def fine_tune(n: int, seed: int, minutes: float, *arguments: object) -> tuple[float, float, float]:
    """AP50 and count error on the test split, and the seconds from outside."""
    data, start = few_acfr_pictures(n, seed, with_fruit=n < 50), time.perf_counter()
    model = train("few", data, "--minutes", minutes, *arguments)["model"]
    seconds = time.perf_counter() - start
    score = fruitdet("eval", "--model", model, "--split", "test", ACFR)
    return score["ap50"], score["count_error"], seconds


def small_orchard_rows() -> Iterator[list[object]]:
    for n, minutes, synth in ((50, 1.0, "auto"), (10, 0.5, "0"), (10, 0.5, "auto")):
        results = [fine_tune(n, seed, minutes, "--set", f"synth={synth}") for seed in DRAWS]
        yield [n, minutes, synth, *map(spread, zip(*results))]


def main() -> None:
    time_a_step()
    print_table("Peak memory with a cache of 32 MiB", ["Data", "MiB"], memory_rows())
    header = ["Pictures", "Minutes", "synth", "AP50 on ACFR test", "Count error, %", "Seconds"]
    print_table(f"Fine-tuning, over {len(DRAWS)} draws", header, small_orchard_rows())
