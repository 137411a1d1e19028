"""Starting `fruitdet run` or `fruitdet dashboard`, and asking it things."""

from __future__ import annotations

import subprocess
import urllib.request
from collections.abc import Iterator
from contextlib import contextmanager

from common import COMMAND


@contextmanager
def serving(*arguments: object) -> Iterator[tuple[str, int]]:
    """Gives its address and its process id."""
    command = [str(argument) for argument in (COMMAND, *arguments, "--listen", 0)]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        assert process.stderr
        try:
            line = next(line for line in process.stderr if "The dashboard is at" in line)
            yield line.split()[-1], process.pid
        finally:
            process.terminate()


def fetch(url: str) -> bytes:
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(url) as response:
        return bytes(response.read())
