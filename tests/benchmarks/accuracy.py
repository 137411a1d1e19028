"""What the integer path costs in accuracy, also on pictures darker and brighter than usual."""

from __future__ import annotations

import shutil
from collections.abc import Iterator
from pathlib import Path

from PIL import Image, ImageEnhance

from common import CACHE, DATA, fruitdet, print_table

SPLITS = [("orchard", "val"), ("trees", "val"), ("acfr-apples", "val"), ("acfr-apples", "test")]
GAINS = {"as taken": 1.0, "darker": 0.5, "brighter": 1.5}


def exposed(name: str, split: str, gain: float) -> Path:
    source, copy = DATA / name, CACHE / f"{name}-{split}-{gain}"
    if gain == 1:
        return source
    if not (copy / "data.yaml").exists():
        (copy / "images" / split).mkdir(parents=True, exist_ok=True)
        (copy / "labels").unlink(missing_ok=True)
        (copy / "labels").symlink_to(source / "labels")
        for path in (source / "images" / split).iterdir():
            picture = ImageEnhance.Brightness(Image.open(path).convert("RGB")).enhance(gain)
            picture.save(copy / "images" / split / f"{path.stem}.png", compress_level=1)
        shutil.copyfile(source / "data.yaml", copy / "data.yaml")
    return copy


def rows() -> Iterator[list[object]]:
    for name, split in SPLITS:
        for light, gain in GAINS.items():
            data = exposed(name, split, gain)
            exact, fast = (
                fruitdet("eval", "--split", split, "--precision", precision, data)
                for precision in ("fp32", "int8")
            )
            row: list[object] = [f"{name} {split}", light]
            for key in ("ap50", "any_ap50"):
                row += [exact[key], f"{fast[key] - exact[key]:+.2f}"]
            yield row


def main() -> None:
    header = ["Data", "Light", "By class, fp32", "int8", "Any class, fp32", "int8"]
    print_table("AP50", header, rows())
