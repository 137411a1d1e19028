"""The C code against independent ones: PyTorch, pycocotools, ONNX Runtime and SciPy."""

import io
import os
import subprocess
from importlib.util import find_spec
from statistics import mean

from support.ovals import draw_set
from support.product import (
    BUILD,
    COMMAND,
    DATA,
    MODEL,
    ROOT,
    ProductTest,
    needs,
    needs_data,
    records,
    run,
)

HAS_PACKAGES = all(map(find_spec, ["torch", "torchvision", "pycocotools", "onnxruntime", "scipy"]))
if HAS_PACKAGES:
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import numpy as np
    import onnxruntime
    import torch

    import score
    import score_tracks
    from network import Network
    from random_network import save_random_network


def heads(model, precision, pixels, isa=""):
    height, width = pixels.shape[:2]
    command = [BUILD / "tests/heads", model, precision, str(width), str(height)]
    rgbx = np.pad(pixels, ((0, 0), (0, 0), (0, 1))).tobytes()
    environment = os.environ | {"FRUITDET_ISA": isa}
    return np.frombuffer(subprocess.check_output(command, input=rgbx, env=environment), np.float32)


def random_picture(width, height):
    pixels = np.random.default_rng(width).integers(0, 256, (height, width, 3), np.uint8)
    return pixels, torch.from_numpy(pixels).permute(2, 0, 1)[None] / 255


@needs(HAS_PACKAGES, "the Python packages of tests/reference/environment.sh")
class Reference(ProductTest):
    def models(self):
        paper = self.folder / "paper.safetensors"
        save_random_network(ROOT / "configs/networks/paper.yaml", paper)
        return MODEL, paper

    def ablation(self, name):
        """Its norms have learnt enough that the picture reaches the heads."""
        model, config = self.folder / name, ROOT / f"configs/networks/ablations/{name}.yaml"
        data = draw_set(self.folder / f"{name}-set", 2)
        options = ["--steps", 80, "--set=batch=2", "--set=side=64", "--set=validations=1"]
        run(COMMAND, "train", "--config", config, "--data", data, "--out", model, *options)
        return model

    def test_both_engines_match_pytorch(self):
        for model in self.models():
            for size in ((32, 32), (224, 96), (160, 352)):
                pixels, image = random_picture(*size)
                with torch.no_grad():
                    wanted = torch.cat([m.flatten() for m in Network.load(str(model))(image)])
                for precision, isa in (("portable", ""), ("fp32", ""), ("fp32", "avx2")):
                    found = heads(model, precision, pixels, isa)
                    np.testing.assert_allclose(found, wanted.numpy(), rtol=0, atol=1e-3)

    def test_an_uncalibrated_model_takes_the_integer_path(self):
        pixels, _ = random_picture(160, 96)
        exact, fast = (heads(self.models()[1], precision, pixels) for precision in ("fp32", "int8"))
        self.assertLess(0, np.std(fast - exact))
        self.assertLess(np.std(fast - exact), 0.03 * np.std(exact))

    def test_the_export_matches_the_engine(self):
        pixels, image = random_picture(160, 96)
        ablations = ("sam", "average-pool", "darknet53-fpn", "efficientnet-b0-fpn")
        for model in [*self.models(), *map(self.ablation, ablations)]:
            run(COMMAND, "export", "--model", model, "--size", "160x96", self.folder / "net.onnx")
            session = onnxruntime.InferenceSession(self.folder / "net.onnx")
            maps = session.run(["head32", "head16", "head8"], {"image": image.numpy()})
            found = np.concatenate([values.ravel() for values in maps])
            np.testing.assert_allclose(found, heads(model, "fp32", pixels), rtol=0, atol=1e-3)

    @needs_data
    def test_eval_matches_pycocotools_on_the_same_boxes(self):
        for name in ("orchard", "trees"):
            folder = DATA / name / "images/val"
            options = ["--input-size", 960, "--threshold", 0.005, "--max-detections", 1000]
            found = records("detect", *options, "--classes", "apple,pear,cherry,tomato", folder)
            wanted = score.score_detections(folder, map(score.rows_of, found))
            ours = records("eval", DATA / name)[0]
            for key in wanted.keys() - {"threshold"}:
                self.assertAlmostEqual(ours[key], wanted[key], delta=0.1, msg=f"{name} {key}")

    @needs_data
    def test_tracks_keep_their_identities_and_their_number(self):
        scores = []
        for sequence in sorted((DATA / "tracks").iterdir()):
            rows = np.loadtxt(io.StringIO(run(COMMAND, "track", sequence).stdout), delimiter=",")
            scores.append(score_tracks.score(sequence, rows))
            print(f"# {sequence.name}: {scores[-1]}")
        self.assertGreaterEqual(mean(s["idf1"] for s in scores), 87)
        self.assertLessEqual(mean(abs(s["count_error"]) for s in scores), 15)
