"""The peer runtimes, each given an ONNX file and its best settings at a forced precision."""

from __future__ import annotations

import subprocess
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import ncnn
import nncf
import numpy as np
import onnxruntime
import openvino
from onnxruntime import quantization

from ncnn_int8 import quantise_ncnn

WIDTH, HEIGHT = 960, 544
PICTURE = np.random.default_rng(0).random((1, 3, HEIGHT, WIDTH), np.float32)

Run = Callable[[], Any]


def openvino_runs(onnx: Path, precision: str, threads: int) -> Iterator[Run]:
    """With planar floats and with packed bytes as input: which is faster varies."""
    core, path = openvino.Core(), onnx
    if precision == "bf16" and "BF16" not in core.get_property("CPU", "OPTIMIZATION_CAPABILITIES"):
        return
    if precision == "int8":
        path = onnx.with_suffix(".int8.xml")
        if not path.exists():
            quantised = nncf.quantize(core.read_model(onnx), nncf.Dataset([PICTURE]), subset_size=1)
            openvino.save_model(quantised, path, compress_to_fp16=False)
    settings = {
        "PERFORMANCE_HINT": "LATENCY",
        "INFERENCE_NUM_THREADS": threads,
        "INFERENCE_PRECISION_HINT": "bf16" if precision == "bf16" else "f32",
    }
    for packed in (False, True):
        model, picture = core.read_model(path), PICTURE
        if packed:
            steps = openvino.preprocess.PrePostProcessor(model)
            steps.input().tensor().set_element_type(openvino.Type.u8)
            steps.input().tensor().set_layout(openvino.Layout("NHWC"))
            steps.input().model().set_layout(openvino.Layout("NCHW"))
            steps.input().preprocess().convert_element_type(openvino.Type.f32).scale(255.0)
            model = steps.build()
            picture = (PICTURE.transpose(0, 2, 3, 1) * 255).astype(np.uint8, order="C")
        request = core.compile_model(model, "CPU", settings).create_infer_request()
        request.set_input_tensor(openvino.Tensor(picture))
        yield lambda request=request: request.infer(share_outputs=True)  # type: ignore[misc]


class OnePicture(quantization.CalibrationDataReader):
    def __init__(self) -> None:
        self.feeds = iter([{"image": PICTURE}])

    def get_next(self) -> dict[str, np.ndarray] | None:
        return next(self.feeds, None)


def onnxruntime_runs(onnx: Path, precision: str, threads: int) -> Iterator[Run]:
    if precision == "bf16":
        return
    path = onnx
    if precision == "int8":
        path = onnx.with_suffix(".int8.onnx")
        if not path.exists():
            quantization.quantize_static(
                onnx, path, OnePicture(), activation_type=quantization.QuantType.QUInt8
            )
    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = threads, 3
    session = onnxruntime.InferenceSession(path, options, ["CPUExecutionProvider"])
    yield lambda: session.run(None, {"image": PICTURE})


def ncnn_runs(onnx: Path, precision: str, threads: int) -> Iterator[Run]:
    if precision == "bf16":
        return
    param, weights = onnx.with_suffix(".ncnn.param"), onnx.with_suffix(".ncnn.bin")
    if not param.exists():
        command = [str(Path(sys.executable).with_name("pnnx")), onnx.name, "fp16=0"]
        subprocess.run(command, cwd=onnx.parent, check=True, capture_output=True)
    if precision == "int8":
        param, weights = quantise_ncnn(param, weights)
    net = ncnn.Net()
    net.opt.num_threads, net.opt.use_vulkan_compute, net.opt.use_bf16_storage = (
        threads,
        False,
        False,
    )
    net.opt.use_fp16_storage = net.opt.use_fp16_packed = net.opt.use_fp16_arithmetic = False
    if net.load_param(str(param)) or net.load_model(str(weights)):
        raise RuntimeError(f"ncnn cannot load {param}")
    picture = ncnn.Mat(PICTURE[0]).clone()

    def run() -> None:
        with net.create_extractor() as extractor:
            extractor.input(net.input_names()[0], picture)
            if any(extractor.extract(name)[0] for name in net.output_names()):
                raise RuntimeError(f"ncnn cannot run {param}")

    yield run


RUNTIMES = {"OpenVINO": openvino_runs, "ONNX Runtime": onnxruntime_runs, "ncnn": ncnn_runs}
VERSIONS = {
    "OpenVINO": openvino.__version__.split("-")[0],
    "ONNX Runtime": onnxruntime.__version__,
    "ncnn": ncnn.__version__,
}
