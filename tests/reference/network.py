"""The FruitDet network in PyTorch, built from a YAML layer list (see docs/models.md)."""

from __future__ import annotations

import json
from typing import Any

import torch
import torch.nn.functional as F
import yaml
from safetensors import safe_open
from safetensors.torch import save_file
from torch import Tensor, nn

FORMAT = "fruitdet-1"
BOX_FIELDS = 5  # x, y, w, h, objectness; the class logits follow
CENTRE_REACH = 2.0  # a cell can place a box centre this many cells from its own
SIZE_LOGIT_LIMIT = 5.0


class Conv(nn.Module):
    """conv, batch norm, ReLU; with `preact`: batch norm, ReLU, conv."""

    def __init__(
        self, inputs: int, channels: int, kernel: int = 1, stride: int = 1, preact: bool = False
    ) -> None:
        super().__init__()
        self.preact, self.channels = preact, channels
        self.conv = nn.Conv2d(inputs, channels, kernel, stride, (kernel - 1) // 2, bias=False)
        self.norm = nn.BatchNorm2d(inputs if preact else channels, eps=1e-3, momentum=0.03)

    def forward(self, x: Tensor) -> Tensor:
        if self.preact:
            return self.conv(F.relu(self.norm(x)))
        return F.relu(self.norm(self.conv(x)))


class Dense(nn.Module):
    """Each layer reads all earlier maps and appends `growth` channels."""

    def __init__(
        self, inputs: int, layers: int, growth: int, bottleneck: int = 0, preact: bool = False
    ) -> None:
        super().__init__()
        self.channels = inputs + layers * growth
        widths = range(inputs, self.channels, growth)
        self.squeeze = nn.ModuleList(
            Conv(w, bottleneck, preact=preact) if bottleneck else nn.Identity() for w in widths
        )
        self.grow = nn.ModuleList(Conv(bottleneck or w, growth, 3, preact=preact) for w in widths)

    def forward(self, x: Tensor) -> Tensor:
        for squeeze, grow in zip(self.squeeze, self.grow):
            x = torch.cat([x, grow(squeeze(x))], 1)
        return x


class Attention(nn.Module):
    """x + sigmoid(H(x)) * x, where H is a 1x1 convolution with bias."""

    def __init__(self, inputs: int) -> None:
        super().__init__()
        self.channels = inputs
        self.gate = nn.Conv2d(inputs, inputs, 1)

    def forward(self, x: Tensor) -> Tensor:
        return x + torch.sigmoid(self.gate(x)) * x


class Transition(nn.Module):
    """1x1 convolution, then attentive pooling: attention and a 2x2 max-pool."""

    def __init__(
        self, inputs: int, channels: int, attention: bool = True, preact: bool = False
    ) -> None:
        super().__init__()
        self.channels = channels
        self.reduce = Conv(inputs, channels, preact=preact)
        self.attention = Attention(channels) if attention else nn.Identity()

    def forward(self, x: Tensor) -> Tensor:
        return F.max_pool2d(self.attention(self.reduce(x)), 2)


class Spp(nn.Module):
    """Bottleneck SPP: the input, then a 1x1 convolution of its max-pools."""

    def __init__(self, inputs: int, channels: int, pools: list[int]) -> None:
        super().__init__()
        self.pools, self.channels = pools, inputs + channels
        self.reduce = Conv(inputs * len(pools), channels)

    def forward(self, x: Tensor) -> Tensor:
        pooled, reach, maps = x, 1, []
        for size in self.pools:  # a wide pool is a narrower pool of the one before
            step = size - reach + 1
            pooled, reach = F.max_pool2d(pooled, step, 1, step // 2), size
            maps.append(pooled)
        return torch.cat([x, self.reduce(torch.cat(maps, 1))], 1)


class Upsample(nn.Module):
    def __init__(self, inputs: int) -> None:
        super().__init__()
        self.channels = inputs

    def forward(self, x: Tensor) -> Tensor:
        return F.interpolate(x, scale_factor=2.0, mode="nearest")


class Head(nn.Module):
    """1x1 convolution to anchors x (x, y, w, h, objectness, classes...)."""

    def __init__(self, inputs: int, classes: int, stride: int, anchors: list[list[int]]) -> None:
        super().__init__()
        self.stride, self.anchors = stride, anchors
        self.channels = len(anchors) * (BOX_FIELDS + classes)
        self.conv = nn.Conv2d(inputs, self.channels, 1)
        with torch.no_grad():
            self.conv.weight.mul_(0.1)
            self.conv.bias.zero_().view(len(anchors), -1)[:, 4] = -5.0
        self.register_buffer("sizes", torch.tensor(anchors, dtype=torch.float32), persistent=False)

    def forward(self, x: Tensor) -> Tensor:
        return self.conv(x)

    def decode(self, raw: Tensor) -> Tensor:
        """[N, rows * columns * anchors, fields]: centre and size in pixels, logits as they are."""
        batch, _, rows, columns = raw.shape
        t = raw.float().permute(0, 2, 3, 1).reshape(batch, rows, columns, len(self.anchors), -1)
        cell = torch.stack(
            torch.meshgrid(
                torch.arange(columns, device=raw.device),
                torch.arange(rows, device=raw.device),
                indexing="xy",
            ),
            -1,
        )
        offset = CENTRE_REACH * (2 * t[..., :2].sigmoid() - 1)
        centre = (cell[:, :, None] + 0.5 + offset) * self.stride
        size = self.sizes * t[..., 2:4].clamp(-SIZE_LOGIT_LIMIT, SIZE_LOGIT_LIMIT).exp()
        return torch.cat([centre, size, t[..., 4:]], -1).flatten(1, 3)


OPS = {
    "conv": Conv,
    "dense": Dense,
    "attention": Attention,
    "transition": Transition,
    "spp": Spp,
    "upsample": Upsample,
}


class Network(nn.ModuleDict):
    """Takes RGB in [0, 1], sides a multiple of 32; returns each head's raw map."""

    def __init__(self, config: str, classes: list[str]) -> None:
        super().__init__()
        self.config, self.classes = config, classes
        self.sources: dict[str, list[str]] = {}
        channels, strides, previous = {"image": 3}, {"image": 1}, "image"
        for layer in yaml.safe_load(config)["layers"]:
            options: dict[str, Any] = dict(layer)
            name, op = options.pop("name"), options.pop("op")
            wanted = options.pop("from", previous)
            sources = self.sources[name] = [wanted] if isinstance(wanted, str) else wanted
            inputs, stride = sum(channels[s] for s in sources), strides[sources[0]]
            if op == "head":
                self[name] = Head(inputs, len(classes), stride, **options)
            else:
                self[name] = OPS[op](inputs, **options)
            step = {"transition": 2, "upsample": 0.5}.get(op, options.get("stride", 1))
            channels[name], strides[name], previous = self[name].channels, int(stride * step), name
        self.heads = [layer for layer in self.values() if isinstance(layer, Head)]

    def forward(self, image: Tensor) -> list[Tensor]:
        maps = {"image": image}
        for name, layer in self.items():
            parts = [maps[source] for source in self.sources[name]]
            maps[name] = layer(parts[0] if len(parts) == 1 else torch.cat(parts, 1))
        return [maps[name] for name, layer in self.items() if isinstance(layer, Head)]

    def decode(self, raws: list[Tensor]) -> Tensor:
        return torch.cat([head.decode(raw) for head, raw in zip(self.heads, raws)], 1)

    def save(self, path: str, **metadata: str) -> None:
        """Convolution weights as F16, everything else as F32."""
        tensors = {
            name: (t.half() if t.dim() == 4 else t).contiguous().cpu()
            for name, t in self.state_dict().items()
            if "num_batches" not in name
        }
        save_file(
            tensors,
            path,
            {
                "format": FORMAT,
                "config": self.config,
                "classes": json.dumps(self.classes),
                **metadata,
            },
        )

    @staticmethod
    def load(path: str) -> Network:
        with safe_open(path, "pt") as file:
            metadata = file.metadata()
            network = Network(metadata["config"], json.loads(metadata["classes"]))
            network.load_state_dict({name: file.get_tensor(name).float() for name in file.keys()})
        return network.eval()
