"""What the benchmarks share: where things are, running the command, and printing tables."""

from __future__ import annotations

import json
import os
import subprocess
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]
BUILD = ROOT / "build"
CACHE = BUILD / "benchmarks"
COMMAND = BUILD / "tools/fruitdet"
DATA = Path(os.environ.get("FRUITDET_DATA", ROOT.parent / "shared/data"))


def output_of(*arguments: object) -> str:
    command = [str(argument) for argument in arguments]
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def fruitdet(*arguments: object) -> dict[str, Any]:
    """The last JSON record that the command prints."""
    return json.loads(output_of(COMMAND, *arguments, "--json").splitlines()[-1])


def print_table(title: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    print(f"\n## {title}\n\n| {' | '.join(header)} |\n|{'---|' * len(header)}")
    for row in rows:
        cells = (f"{cell:.2f}" if isinstance(cell, float) else str(cell) for cell in row)
        print(f"| {' | '.join(cells)} |", flush=True)
