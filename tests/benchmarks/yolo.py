"""Ultralytics' nano networks as ONNX. Random weights do not change their speed."""

from __future__ import annotations

from pathlib import Path

import onnx
import onnxslim
import torch
from ultralytics.nn.tasks import DetectionModel

from runtimes import HEIGHT, WIDTH

CLASSES = 4  # as the shipped model; COCO's 80 would make the peers slower


def head_outputs(graph: onnx.GraphProto) -> list[str]:
    """The last convolutions, before box decoding: the same cut as for our own network."""
    feeds_convolution: set[str] = set()
    outputs = []
    for node in reversed(graph.node):
        is_convolution = node.op_type == "Conv" and "dfl" not in node.name
        is_needed = not feeds_convolution.isdisjoint(node.output)
        if is_convolution and not is_needed:
            outputs.append(node.output[0])
        if is_convolution or is_needed:
            feeds_convolution.update(node.input)
    return outputs


def export_yolo(name: str, path: Path) -> None:
    model = DetectionModel(f"{name}.yaml", nc=CLASSES, verbose=False)
    # Real statistics keep the activations away from denormal numbers, which are slow.
    for module in model.modules():
        if isinstance(module, torch.nn.BatchNorm2d):
            module.momentum = 1.0
    with torch.no_grad():
        model.train()(torch.rand(2, 3, 256, 256))
    model = model.eval().fuse(verbose=False)
    model.model[-1].export, model.model[-1].format = True, "onnx"

    picture = torch.rand(1, 3, HEIGHT, WIDTH)
    torch.onnx.export(
        model, (picture,), path, input_names=["image"], opset_version=17, dynamo=False
    )
    whole = onnxslim.slim(onnx.load(path))
    extractor = onnx.utils.Extractor(onnx.shape_inference.infer_shapes(whole))
    onnx.save(extractor.extract_model(["image"], head_outputs(whole.graph)), path)
