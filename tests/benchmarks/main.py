"""Prints the tables of docs/performance.md. Started by run.sh."""

from __future__ import annotations

import importlib
import sys

from common import CACHE, DATA, fruitdet

NEEDS_DATA = {"networks": False, "pipelines": True, "accuracy": True}


def main(parts: list[str]) -> None:
    if not set(parts) <= NEEDS_DATA.keys():
        sys.exit(f"Usage: run.sh [{'|'.join(NEEDS_DATA)}]...")
    CACHE.mkdir(exist_ok=True)
    machine = fruitdet("info")
    print(f"# {machine['cpu']}, {machine['isa']}")
    for part in parts or NEEDS_DATA:
        if NEEDS_DATA[part] and not DATA.is_dir():
            print(f"\nSkipped {part}: it needs the real data in {DATA}")
        else:
            importlib.import_module(part).main()


if __name__ == "__main__":
    main(sys.argv[1:])
