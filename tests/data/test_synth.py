"""`fruitdet synth` and `fruitdet detect --format`, as a user runs them."""

import json
import random
import shutil

from samples import RGB, RGBA, DataTest, png, with_orientation

from support.product import COMMAND, DATA, launch, needs_data, records, run

SIDE = 96
FLAT = png([[b"\x30\x60\x30"] * SIDE] * SIDE, RGB)


def discs(*centres, radius=12):
    """Red ones, on mottled green."""
    noise = random.Random(1)

    def pixel(x, y):
        inside = any((x - cx) ** 2 + (y - cy) ** 2 < radius**2 for cx, cy in centres)
        return bytes(c + noise.randrange(20) for c in ((200, 30, 30) if inside else (40, 110, 40)))

    return png([[pixel(x + 0.5, y + 0.5) for x in range(SIDE)] for y in range(SIDE)], RGB)


def contents(folder):
    return {p.relative_to(folder): p.read_bytes() for p in folder.rglob("*") if p.is_file()}


class Synth(DataTest):
    def setUp(self):
        super().setUp()
        self.photo = self.folder / "set/train/a.png"
        self.write(
            {
                "set/train/a.png": discs((24, 24), (72, 60)),
                "set/train/a.txt": "1 0.25 0.25 0.25 0.25\n1 0.75 0.625 0.25 0.25\n",
                "set/test/b.png": "never read",
                "set/data.yaml": "train: train\ntest: test\nnames: [pear, '../a: \"b\"']",
                "bare/a.png": discs(),
            }
        )

    def synth(self, out, *arguments):
        run(COMMAND, "synth", "--out", self.folder / out, "--count", 16, *arguments)
        return self.folder / out

    def labels(self, out):
        return sum(self.read(out, "val")[0]["pictures"].values(), [])

    def assert_synth_fails(self, message, *arguments):
        self.assert_fails(message, "synth", "--out", self.folder / "none", *arguments)
        self.assertFalse((self.folder / "none").exists())

    def test_the_seed_alone_decides(self):
        first = contents(self.synth("1", self.folder / "set", "--threads", 1))
        self.assertEqual(contents(self.synth("2", self.folder / "set", "--threads", 3)), first)
        self.assertNotEqual(contents(self.synth("3", self.folder / "set", "--seed", 1)), first)
        self.assertEqual({label[0] for label in self.labels("1")}, {'../a: "b"'})
        self.assertEqual(records("eval", "--any-class", self.folder / "1")[0]["pictures"], 16)
        self.assert_fails("already holds", "synth", "--out", self.folder / "1", self.folder / "set")
        self.assertEqual(contents(self.folder / "1"), first)

    def test_validation_gets_whole_scenes(self):
        self.synth("1", self.folder / "set", "--count", 40)
        train, val = ([name.split("/")[-1][:6] for name in s["pictures"]] for s in self.read("1"))
        self.assertEqual((len(train), max(train), val), (36, "000008", ["000009"] * 4))

    def test_kept_cut_outs_compose_the_same_and_take_additions(self):
        first = self.synth("1", self.folder / "set")
        again = self.synth("2", self.folder / "set", "--cutouts", first / "cutouts")
        self.assertEqual(contents(again / "labels"), contents(first / "labels"))

        shutil.rmtree(first / "cutouts/fruit")
        options = ["--cutouts", first / "cutouts", "--backgrounds", self.folder / "bare"]
        self.assert_synth_fails("holds no cut-outs of fruit", *options)
        self.write({"1/cutouts/foliage/Leaf.PNG": png([[b"\0\x90\0\xff"] * 30] * 14, RGBA)})
        self.write({"1/cutouts/fruit/plum/mine.png": png([[b"\x50\0\x50\xff"] * 20] * 20, RGBA)})
        labels = self.labels(self.synth("3", *options, "--hidden", "0.2-0.5"))
        self.assertEqual({(label[0], 0.2 <= label[5] <= 0.5) for label in labels}, {("plum", True)})
        self.write({"1/cutouts/fruit/plum/opaque.png": FLAT})
        self.assert_synth_fails("opaque.png: a cut-out must", *options)

    def test_one_photo_and_a_rectangle(self):
        def size(out):
            header = next((out / "cutouts/fruit/cherry").iterdir()).read_bytes()
            return int.from_bytes(header[16:20]), int.from_bytes(header[20:24])

        options = [self.photo, "--rect", "8,8,32,32", "--class", "cherry"]
        self.assertEqual(size(self.synth("1", *options)), (24, 24))
        self.assertFalse((self.folder / "1/images").exists())
        strokes = ["--drop", "8,31,40,31", "--keep", "24,18"]
        self.assertLess(size(self.synth("2", *options, *strokes))[1], 20)
        self.synth("3", *options, "--backgrounds", self.folder / "bare")
        self.assertEqual({label[0] for label in self.labels("3")}, {"cherry"})

    def test_other_backgrounds_keep_their_labels(self):
        self.write({"other/images/a.png": FLAT, "other/labels/a.txt": "0 0.5 0.5 0.9 0.9"})
        options = [self.photo, "--rect", "8,8,32,32", "--class", "cherry", "--backgrounds"]
        self.assert_synth_fails("would be lost", *options, self.folder / "other/images")
        self.write({"other/labels/a.txt": "0 0.5 0.5 0.25 0.25"})
        names = [
            label[0] for label in self.labels(self.synth("1", *options, self.folder / "other"))
        ]
        self.assertEqual((names.count("fruit"), "cherry" in names), (16, True))

    def test_what_cannot_work_is_explained(self):
        self.assert_synth_fails("reaches outside", self.photo, "--rect", "80,80,32,32")
        self.assert_synth_fails("nothing in --rect", self.photo, "--rect", "8,56,32,32")
        self.assert_synth_fails("nothing in --rect", self.photo, "--rect", "0,0,96,96")
        self.assert_synth_fails("--keep must", self.photo, "--rect", "8,8,32,32", "--keep", "1")
        self.assert_synth_fails("needs --rect", self.photo)
        self.assert_synth_fails("--hidden must", self.folder / "set", "--hidden", "20-50")
        self.assert_synth_fails("without fruit", self.folder / "set", "--hidden", "0-0.2")
        self.photo.write_bytes(FLAT)
        self.assert_synth_fails("nothing in --rect", self.photo, "--rect", "8,8,32,32")
        self.assert_synth_fails("no usable fruit", self.folder / "set")
        self.write({"set/train/a.txt": ""})
        self.assert_synth_fails("no usable fruit", self.folder / "set")

    @needs_data
    def test_real_fruit_are_harder_to_find_the_more_is_hidden(self):
        options = [DATA / "orchard", "--split", "val", "--max-cutouts", 40, "--count", 120]
        sets = [self.synth(h, *options, "--hidden", h) for h in ("0-0.2", "0.5-1")]
        light, heavy = (records("eval", "--any-class", path)[0]["ap50"] for path in sets)
        self.assertGreater(light, 40)
        self.assertGreater(light, heavy + 15)


class Drafts(DataTest):
    def setUp(self):
        super().setUp()
        source = "fruittestsrc num-buffers=1 ! video/x-raw,width=640,height=360"
        path = self.folder / "turned.jpg"
        turn = "videoflip video-direction=90l ! videoconvert"
        launch(f"{source} ! {turn} ! jpegenc quality=95 ! filesink location={path}")
        self.write({"in/row/a.JPG": with_orientation(path.read_bytes(), 6), "in/row-A.png": FLAT})

    def test_they_read_back_as_found_and_are_never_replaced(self):
        for form, labels in {
            "yolo": "data.yaml",
            "coco": "annotations/instances_train.json",
        }.items():
            out = self.folder / form
            options = ["detect", "--format", form, "--out", out, "--classes", 'red: "x"']
            counts = [record["count"] for record in records(*options, self.folder / "in")]
            drafts = self.read(form)[0]
            self.assertEqual(drafts["classes"], ['red: "x"'])
            self.assertEqual(sorted(map(len, drafts["pictures"].values())), sorted(counts))
            self.assertEqual(records("eval", "--any-class", out)[0]["ap50_95"], 100)
            self.assertIn("Model-labelled", (out / labels).read_text())

            before = contents(out)
            self.assert_fails("already holds", *options, self.folder / "in")
            self.assertEqual(contents(out), before)
        image = json.loads((out / labels).read_text())["images"][0]
        self.assertEqual((image["width"], image["height"]), (640, 360))

    def test_a_bad_file_costs_no_other_draft(self):
        self.write({"in/bad.png": "text"})
        options = ["detect", "--format", "yolo", self.folder / "in"]
        self.assert_fails("needs --out", *options)
        self.assert_fails("bad.png", *options, "--out", self.folder / "out")
        self.assertEqual(len(self.read("out")[0]["pictures"]), 2)
