"""Videos from a card: their dates, and counting them again."""

import os
import shutil

from support.product import COMMAND, records, run
from support.services import SiteTest, play


class Footage(SiteTest):
    def setUp(self):
        super().setUp()
        self.write_site({"source": "card", "block": "A"}, timezone="Pacific/Auckland")

    def count(self, *arguments):
        log = run(COMMAND, "run", self.site, *arguments).stderr
        return self.query("SELECT * FROM passes ORDER BY id"), log

    def test_is_dated_in_the_sites_zone_and_replaces_itself(self):
        video = self.film("card/a.MP4")
        (first,), _ = self.count()
        self.assertEqual((first["date"], first["started"]), ("2025-09-15", 1757889000))
        self.assertEqual(first["total"], records("detect", "--input-size", 320, video)[-1]["total"])

        copy = shutil.copy(video, self.folder / "renamed.mp4")
        place = ["--camera", "one", "--row", "03", "--side", "east"]
        (second,), _ = self.count(copy, *place, "--date", "2025/8/1")
        self.assertEqual((second["date"], second["block"], second["row"]), ("2025-08-01", "A", "3"))
        self.assertEqual((second["started"] - first["started"]) % 86400, 0)
        self.assertEqual(second["total"], first["total"])
        self.assertEqual(
            {each["pass"] for each in self.query("SELECT * FROM counts")}, {second["id"]}
        )
        (recording,) = self.recordings()
        self.assertEqual((recording.parent.name, play(recording)[0]), ("2025-08-01", 20))

    def test_keeps_a_persons_labels_unless_given_new_ones(self):
        video = self.film("card/a.mp4")
        (first,), _ = self.count()
        dashboard = self.serve("dashboard", self.database)
        dashboard.api(f"passes/{first['id']}", {"row": 9, "date": "2025-09-01"}, "PATCH")
        self.assertEqual(len(dashboard.api(f"recordings/of-pass/{first['id']}")), 1)
        self.count()
        (shown,) = dashboard.api("passes")
        self.assertEqual(
            (shown["row"], shown["date"], shown["time"]), ("9", "2025-09-01", "10:30:00")
        )
        self.assertEqual(len(dashboard.api(f"recordings/of-pass/{shown['id']}")), 1)
        self.count(video, "--row", 4)
        self.assertEqual([each["row"] for each in dashboard.api("passes")], ["4"])

    def test_a_card_with_an_undated_and_a_broken_video(self):
        self.film("card/a.mp4")
        os.utime(self.film("card/b.mp4", "seed=2", created=None), (0, 1750000000))
        (self.folder / "card/ab.mp4").write_bytes(bytes(1000))
        log = self.assert_fails("1 of 3 videos failed", "run", self.site).stderr
        self.assertIn("b.mp4 does not say when", log)
        self.assertIn("ab.mp4: ", log)
        stored = self.query("SELECT date FROM passes WHERE finished AND complete ORDER BY id")
        self.assertEqual([each["date"] for each in stored], ["2025-09-15", "2025-06-16"])
        self.assert_fails(
            "cannot all be the pass", "run", self.site, self.folder / "card", "--row", 1
        )

    def test_sound_first_and_frames_that_share_a_time(self):
        video, uneven = self.film("a.mp4"), self.folder / "uneven.mkv"
        inputs = ["-f", "lavfi", "-i", "sine=d=1", "-i", video, "-map", 0, "-map", 1]
        pairs = ["-bsf:v", "setts=ts=trunc(N/2)*133", "-c:v", "mjpeg", "-enc_time_base:v", "1/1000"]
        run("ffmpeg", *inputs, *pairs, "-fps_mode", "passthrough", uneven)
        _, log = self.count(uneven)
        self.assertEqual([play(path)[0] for path in self.recordings()], [20], log)
        run("ffmpeg", *inputs[:4], self.folder / "sound.mp4")
        self.assert_fails("holds no video", "run", self.site, self.folder / "sound.mp4")

    def test_bad_arguments_are_named(self):
        self.assert_fails("year-month-day", "run", self.site, "--date", "01/02/2025")
        self.assert_fails("year-month-day", "run", self.site, "--date", "2025-02-30")
        self.assert_fails("no camera 'two'", "run", self.site, self.site, "--camera", "two")
        self.assert_fails("need a video", "run", self.site, "--row", 1)
        self.assert_fails("gone.mp4: No such file", "run", self.site, "gone.mp4")
        self.assertFalse(self.data.exists())
