"""Soft-NMS and DIoU suppression against the plain kind, on both detectors' own boxes."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torchvision.ops import box_convert, box_iou, distance_box_iou

import score
from common import COMMAND, DATA, output_of, print_table

FLOOR = 0.02
SOFT_SIGMA = 0.5

# What the best box leaves of the confidence of each other, at a limit of overlap.
Rule = Callable[[Tensor, float], Tensor]
RULES: dict[str, Rule] = {
    "plain": lambda boxes, limit: box_iou(boxes, boxes) <= limit,
    "DIoU": lambda boxes, limit: distance_box_iou(boxes, boxes) <= limit,
    "Soft-NMS": lambda boxes, limit: torch.exp(-box_iou(boxes, boxes).square() / SOFT_SIGMA),
}


def unsuppressed(model: str, folder: Path) -> Iterator[np.ndarray]:
    options = ["--input-size", 960, "--threshold", FLOOR, "--iou-threshold", 1, "--json"]
    lines = output_of(
        COMMAND, "detect", "--model", model, *options, "--max-detections", 99999, folder
    )
    return (score.rows_of(json.loads(line)) for line in lines.splitlines())


def suppress(rows: np.ndarray, rule: Rule, limit: float) -> np.ndarray:
    left = rule(box_convert(torch.from_numpy(rows[:, :4]), "xywh", "xyxy"), limit).numpy()
    confidence, kept = rows[:, 4].copy(), []
    while len(rows) and confidence[best := confidence.argmax()] >= FLOOR:
        kept.append([*rows[best, :4], confidence[best], 0])
        confidence *= left[best]
        confidence[best] = 0
    return np.array(kept).reshape(-1, 6)


def table_rows() -> Iterator[list[object]]:
    for model, name in (("orchard", "orchard"), ("orchard", "trees"), ("cascade", "trees")):
        folder = DATA / name / "images/val"
        found, row = list(unsuppressed(model, folder)), [model, name]
        for rule in RULES.values():
            limit = 0.3 if model == "cascade" else 0.5
            marks = score.score_detections(folder, (suppress(rows, rule, limit) for rows in found))
            row.append(f"{marks['any_ap50']:.1f} / {marks['f1']:.1f}")
        yield list(row)


def main() -> None:
    print_table("AP50 / F1, any class", ["Model", "Data", *RULES], table_rows())
