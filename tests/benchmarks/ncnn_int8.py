"""Marks an ncnn model's convolutions as int8, for timing only: its wheel has no ncnn2int8."""

from __future__ import annotations

from pathlib import Path

import numpy as np

TAG_BYTES = 4
ACTIVATION_SCALE = np.float32(127 / 8).tobytes()


def quantise_ncnn(param: Path, weights: Path) -> tuple[Path, Path]:
    """ncnn quantises float weights as it loads them, if they are followed by scales."""
    lines, source, out, offset = param.read_text().splitlines(), weights.read_bytes(), b"", 0
    for i, line in enumerate(lines[2:], 2):
        kind, *fields = line.split()
        values = dict(field.split("=") for field in fields if "=" in field)
        if kind == "BatchNorm":
            end = offset + 4 * 4 * int(values["0"])
            out, offset = out + source[offset:end], end
        if kind not in ("Convolution", "ConvolutionDepthWise"):
            continue
        channels, size = int(values["0"]), int(values["6"])
        filters: np.ndarray = np.frombuffer(source, np.float32, size, offset + TAG_BYTES)
        end = offset + TAG_BYTES + 4 * (size + channels * int(values.get("5", 0)))
        out, offset = out + source[offset:end], end
        if kind == "Convolution":  # depthwise layers are faster in floats
            out += (
                (127 / np.abs(filters).reshape(channels, -1).max(1).clip(1e-6))
                .astype(np.float32)
                .tobytes()
            )
            out += ACTIVATION_SCALE
            lines[i] += " 8=2"
    if offset != len(source):
        raise RuntimeError(f"{weights} holds weights of layers other than convolutions and norms")
    result = param.with_suffix(".int8.param"), weights.with_suffix(".int8.bin")
    result[0].write_text("\n".join(lines) + "\n")
    result[1].write_bytes(out)
    return result
