"""Memory, descriptors and time for each frame of `fruitdet run`, over 500,000 small frames."""

from __future__ import annotations

import json
import os
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from common import print_table
from serving import fetch, serving

FRAMES = 500_000
STEPS = 10
SITE = """
recordings: {budget-gb: 0.05, segment-seconds: 60}
publish: [records.jsonl]
cameras:
  - name: soak
    source: fruittestsrc density=10 speed=0.5 ! video/x-raw,width=256,height=144,framerate=15/1
    input-size: 256
    threads: 1
"""


def cpu_seconds(pid: int) -> float:
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def watch(url: str, pid: int) -> Iterator[list[object]]:
    """Each step's most memory and descriptors, with the page open all the while."""
    frames, seconds = 0, 0.0
    for step in range(1, STEPS + 1):
        first_frame, first_second, memory, descriptors = frames, seconds, 0, 0
        while frames < FRAMES * step // STEPS:
            time.sleep(1)
            fetch(f"{url}metrics")
            fetch(f"{url}api/picture?camera=soak")
            (camera,) = json.loads(fetch(f"{url}api/cameras"))
            frames, seconds = camera["frames"], cpu_seconds(pid)
            memory = max(memory, int(Path(f"/proc/{pid}/statm").read_text().split()[1]))
            descriptors = max(descriptors, len(os.listdir(f"/proc/{pid}/fd")))
        cost = 1000 * (seconds - first_second) / (frames - first_frame)
        yield [frames, camera["total"], memory * os.sysconf("SC_PAGESIZE") / 1e6, descriptors, cost]


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        site = Path(folder) / "site.yaml"
        site.write_text(SITE)
        with serving("run", site) as (url, pid):
            header = ["Frames", "Fruit", "Memory, MB", "Descriptors", "CPU ms a frame"]
            print_table("Drawing, counting, publishing and recording", header, watch(url, pid))


if __name__ == "__main__":
    main()
