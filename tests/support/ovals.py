"""A labelled data set of a fruit that no model has seen."""

import json
import math
import random
from itertools import product

from data.samples import RGB, png

SIDE = 96
COLOURS = [(40, 60, 210), (230, 230, 240)]


def draw_set(folder, n, names=("plum", "<b>egg</b>")):
    """Upright ovals on mottled green, in one colour for each class."""
    for part in ("images", "labels"):
        (folder / part).mkdir(parents=True)
    (folder / "data.yaml").write_text(f"train: images\nnames: {json.dumps(list(names))}")
    for i in range(n):
        chance = random.Random(i)
        rows = [
            [bytes((40, chance.randrange(90, 140), 40)) for _ in range(SIDE)] for _ in range(SIDE)
        ]
        labels = ""
        for left in (0, SIDE // 2):
            kind, w, h = (
                chance.randrange(len(names)),
                chance.randint(12, 18),
                chance.randint(22, 30),
            )
            x, y = left + chance.randint(3, 26), chance.randint(3, 60)
            for u, v in product(range(w), range(h)):
                if math.hypot((u + 0.5) / w - 0.5, (v + 0.5) / h - 0.5) < 0.5:
                    rows[y + v][x + u] = bytes(COLOURS[kind])
            labels += f"{kind} {(x + w / 2) / SIDE} {(y + h / 2) / SIDE} {w / SIDE} {h / SIDE}\n"
        (folder / f"images/{i}.png").write_bytes(png(rows, RGB))
        (folder / f"labels/{i}.txt").write_text(labels)
    return folder
