"""Weights for a config that has none, to check and to time the engines on."""

from __future__ import annotations

from pathlib import Path

import torch

from network import Network


@torch.no_grad()
def save_random_network(config: Path, path: Path) -> None:
    """Its norms are far from the identity, and their statistics are those of its activations."""
    torch.manual_seed(0)
    network = Network(config.read_text(), ["apple", "pear", "cherry", "tomato"])
    for module in network.modules():
        if isinstance(module, torch.nn.BatchNorm2d):
            module.momentum = 1.0
            module.weight.uniform_(0.5, 1.5)
            module.bias.uniform_(-0.3, 1.0)
    network.train()(torch.rand(4, 3, 128, 128))
    network.save(str(path))
