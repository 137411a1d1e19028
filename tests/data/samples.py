"""Small pictures, and what the product reads from a data set."""

import json
import struct
import zlib

from support.product import BUILD, ProductTest, run

LABELS = BUILD / "tests/data/labels"
GREY, RGB, PALETTE, RGBA = 0, 2, 3, 6


def png(rows, kind=GREY, depth=8):
    """`rows` hold each pixel's bytes."""

    def chunk(name, body):
        return struct.pack(">I", len(body)) + name + body + zlib.crc32(name + body).to_bytes(4)

    header = struct.pack(">IIBBBBB", len(rows[0]), len(rows), depth, kind, 0, 0, 0)
    pixels = b"".join(b"\0" + b"".join(row) for row in rows)
    palette = chunk(b"PLTE", bytes(768)) if kind == PALETTE else b""
    body = chunk(b"IHDR", header) + palette + chunk(b"IDAT", zlib.compress(pixels))
    return b"\x89PNG\r\n\x1a\n" + body + chunk(b"IEND", b"")


def with_orientation(jpeg, orientation, order="<"):
    tiff = struct.pack(order + "HIHHHIHHI", 42, 8, 1, 0x112, 3, 1, orientation, 0, 0)
    exif = b"Exif\0\0" + (b"II" if order == "<" else b"MM") + tiff
    return jpeg[:2] + b"\xff\xe1" + struct.pack(">H", len(exif) + 2) + exif + jpeg[2:]


class DataTest(ProductTest):
    def write(self, files):
        for name, contents in files.items():
            path = self.folder / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(contents.encode() if isinstance(contents, str) else contents)

    def read(self, path=".", *split):
        """One split, or else those that training gets."""
        lines = run(LABELS, self.folder / path, *split).stdout.splitlines()
        return [json.loads(line) for line in lines]

    def assert_refused(self, message, path=".", *split):
        result = run(LABELS, self.folder / path, *split, check=False)
        self.assertEqual(result.returncode, 1)
        self.assertIn(message, result.stderr)
