"""The trainer's loss, gradients and optimiser against PyTorch's, on a fixed batch."""

import subprocess
from importlib.util import find_spec
from unittest import mock

from support.product import BUILD, MODEL, ROOT, ProductTest, needs

HAS_PACKAGES = all(map(find_spec, ["torch", "safetensors"]))
if HAS_PACKAGES:
    import torch
    from safetensors.torch import load

    import loss
    from network import Network
    from optimizer import Optimizer
    from random_network import save_random_network

SLOTS = 9
LIVE = [[1, 1, 1], [0, 1, 1], [1, 1, 1], [1, 0, 0], [1, 1, 1], [1, 1, 0]]


def fixed_batch(side):
    """Boxes of many sizes, some overlapping. One image has none."""
    torch.manual_seed(1)
    n = len(LIVE)
    images = torch.nn.functional.interpolate(torch.rand(n, 3, 12, 12), side, mode="bilinear")
    images = 0.8 * images + 0.2 * torch.rand_like(images)
    sizes = 8 * 7 ** torch.rand(n, SLOTS, 1) * (0.7 + 0.6 * torch.rand(n, SLOTS, 2))
    boxes = torch.cat([side * torch.rand(n, SLOTS, 2), sizes], -1)
    boxes[:, 1] = boxes[:, 0] + 2
    labels = torch.randint(0, 4, (n, SLOTS))
    labels[2] = labels[4, 3:] = -1
    return images, boxes, labels


def run_ours(model, batch, steps):
    data = []
    for image, boxes, labels, live in zip(*batch, LIVE, strict=True):
        rows = torch.cat([labels[:, None], boxes[:, :2] - boxes[:, 2:] / 2, boxes[:, 2:]], 1)
        rows = rows[labels >= 0]
        bits = sum((1 - is_live) << head for head, is_live in enumerate(live))
        data += [image.flatten(), torch.tensor([bits, len(rows)]), rows.flatten()]
    command = [BUILD / "tests/gradients", model, len(LIVE), batch[0].shape[-1], steps]
    return load(subprocess.check_output(map(str, command), input=torch.cat(data).numpy().tobytes()))


def run_theirs(network, batch):
    images, boxes, labels = batch
    with mock.patch.object(loss, "blackout", return_value=torch.tensor(LIVE, dtype=torch.bool)):
        found = network.decode(network(images))
        total = loss.detection_loss(network.heads, found, images.shape[-1], boxes, labels, 0)
    network.zero_grad()
    total.backward()
    return total.item()


@needs(HAS_PACKAGES, "the Python packages of tests/reference/environment.sh")
class Training(ProductTest):
    def assert_close(self, ours, theirs, share, name):
        self.assertLess((ours - theirs).norm().item(), share * theirs.norm().item() + 1e-6, name)

    def test_the_loss_and_every_gradient_match(self):
        paper = self.folder / "paper.safetensors"
        save_random_network(ROOT / "configs/networks/paper.yaml", paper)
        # A last bit tips a ReLU here and there, and more of them in the deeper network.
        for model, side, share in ((MODEL, 160, 0.01), (paper, 64, 0.03)):
            batch, network = fixed_batch(side), Network.load(str(model)).train()
            ours = run_ours(model, batch, 1)
            self.assertAlmostEqual(ours["loss"].item() / run_theirs(network, batch), 1, delta=1e-4)
            for name, parameter in network.named_parameters():
                self.assert_close(ours[name], parameter.grad, share, name)

    def test_two_steps_move_the_weights_and_statistics_alike(self):
        batch, network = fixed_batch(96), Network.load(str(MODEL)).train()
        start = {name: tensor.clone() for name, tensor in network.state_dict().items()}
        optimizer = Optimizer(network)
        optimizer.rate.fill_(0.01)
        for _ in range(2):
            run_theirs(network, batch)
            optimizer.step()
        ours = run_ours(MODEL, batch, 2)
        for name, tensor in network.state_dict().items():
            if "num_batches" not in name:
                self.assert_close(
                    ours[f"after.{name}"] - start[name], tensor - start[name], 0.05, name
                )
