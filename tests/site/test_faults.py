"""What a season does to a box: kills, a full disk, and a clock that jumps."""

import json
import os
import random
import shutil
import signal
import struct
import time
from contextlib import suppress
from pathlib import Path

from support.product import BUILD, COMMAND, needs, run
from support.services import Server, SiteTest, orchard, play, query, wait_for

RATE = 10
CAMERA = {
    "source": orchard("is-live=true speed=0.5", rate=RATE),
    "mode": "moving",
    "record": "both",
    "timeout": 60,
}
OWN_MOUNTS = ["unshare", "--map-root-user", "--mount"]
DAY = 86400


class Faults(SiteTest):
    def drive(self, site, row):
        """Returns the least that the pass can have counted."""
        wait_for(lambda: site.api("passes/start", {"camera": "one", "row": row}), "a picture")
        total = site.wait_for_camera(lambda now: now["moved"])["total"]
        site.api("passes/end", {"camera": "one"})
        return total

    def assert_whole(self, database, driven):
        self.assertEqual(query(database, "PRAGMA integrity_check"), [{"integrity_check": "ok"}])
        stored = query(database, "SELECT * FROM passes WHERE finished AND row != 'cut' ORDER BY id")
        self.assertEqual([each["row"] for each in stored], [str(row) for row in driven])
        for each, least in zip(stored, driven.values()):
            self.assertGreaterEqual(each["total"], least)

    def test_twenty_kills(self):
        dice, driven, checked = random.Random(1), {}, set()
        self.write_site(CAMERA, recordings={"segment-seconds": 2})
        for turn, number in enumerate([signal.SIGKILL] * 20 + [signal.SIGINT, signal.SIGTERM]):
            site = self.serve("run", self.site)
            n_frames = 0
            if turn % 4 == 0:  # while it starts, and the first time while it makes the database
                time.sleep(dice.uniform(0.02, 0.3))
            else:
                driven[turn] = self.drive(site, turn)
                if turn % 4 > 1:
                    site.api("passes/start", {"camera": "one", "row": "cut"})
                    time.sleep(dice.uniform(0, 3.5))
                n_frames = site.api("cameras")[0]["frames"]
            if number != signal.SIGKILL:
                n_frames = site.wait_for_camera(lambda now: now["frames"] > 3)["frames"]
            self.assertEqual(site.stop(number), -number if number == signal.SIGKILL else 0)

            fresh = set(self.recordings()) - checked
            checked |= fresh
            for ending in ".mp4", ".mkv":
                n_kept = sum(play(path)[0] for path in fresh if path.suffix == ending)
                allowed = 2 * RATE if number == signal.SIGKILL else 0
                self.assertGreaterEqual(n_kept, n_frames - allowed, f"{ending} after turn {turn}")

        self.assert_whole(self.database, driven)
        self.assertEqual(self.query("SELECT * FROM passes WHERE NOT finished"), [])
        self.assertEqual(self.query("SELECT * FROM usable_passes WHERE row = 'cut'"), [])
        listed = self.query("SELECT path FROM recordings WHERE ended IS NOT NULL")
        files = {path for path in self.data.glob("recordings/*/*/*")}
        self.assertEqual({self.data / "recordings" / each["path"] for each in listed}, files)
        self.assertGreater(len(files), 10)

    @needs(run(*OWN_MOUNTS, "true", check=False).returncode == 0, "user namespaces")
    def test_a_full_disk(self):
        self.data.mkdir()
        self.write_site(
            CAMERA, publish="site-data/records.jsonl", recordings={"segment-seconds": 1}
        )
        mount = f'mount -t tmpfs -o size=16m small {self.data} && exec "$@"'
        line = [*OWN_MOUNTS, "sh", "-c", mount, "sh", COMMAND, "run", self.site, "--listen", 0]
        site = self.start(*line, kind=Server)
        disk = Path(f"/proc/{site.process.pid}/root{self.data}")
        driven = {1: self.drive(site, 1)}
        site.wait_for_camera(lambda now: now["frames"] > 2 * RATE)

        def fill():
            with (disk / "filler").open("ab", buffering=0) as filler, suppress(OSError):
                while filler.write(bytes(4096)):
                    pass
            camera = site.api("cameras")[0]
            return camera["recording_trouble"] and "counts.db" in (
                camera["publishing_trouble"] or ""
            )

        wait_for(fill, "the disk to be full")
        driven[2] = self.drive(site, 2)
        self.assertIn("1", [each["row"] for each in site.api("passes")])
        (disk / "filler").unlink()
        site.wait_for_camera(lambda now: now["recording"] and not now["publishing_trouble"])
        site.wait_for_camera(lambda now: now["records_waiting"] == 0)

        site.send(signal.SIGSTOP)
        for name in "counts.db", "counts.db-wal", "records.jsonl":
            shutil.copy(disk / name, self.folder)
        self.assert_whole(self.folder / "counts.db", driven)
        lines = (self.folder / "records.jsonl").read_text().splitlines()
        ends = [each.get("row") for each in map(json.loads, lines) if each["type"] == "pass"]
        self.assertEqual([row for row in ends if row], ["1", "2"])
        self.assertEqual(site.stop(), 0, site.log)

    def test_a_clock_that_jumps(self):
        shift = self.folder / "shift"
        shift.write_bytes(bytes(8))
        environment = os.environ | {
            "SHIFTED_CLOCK": str(shift),
            "LD_PRELOAD": str(BUILD / "tests/site/libshifted-clock.so"),
            "ASAN_OPTIONS": f"{os.environ.get('ASAN_OPTIONS', '')}:verify_asan_link_order=0",
        }
        self.write_site(CAMERA, recordings={"segment-seconds": 1})
        site = self.serve("run", self.site, env=environment)
        driven, counts, files = {}, [], []
        for row, seconds in enumerate([0, 3650 * DAY, -3650 * DAY, 0, -2], 1):
            with shift.open("r+b") as file:
                file.write(struct.pack("q", seconds))
            driven[row] = self.drive(site, row)
            self.assertEqual(self.query("SELECT * FROM counts")[: len(counts)], counts)
            self.assertLessEqual(set(files), set(self.recordings()))
            counts, files = self.query("SELECT * FROM counts"), self.recordings()

        self.assertEqual([each["row"] for each in site.api("yield/rows")], ["1", "4", "5"])
        self.assertEqual(site.api("cameras")[0]["drop_outs"], 0)
        self.assertEqual(site.stop(), 0)
        self.assert_whole(self.database, driven)
        self.assertGreater(counts[-1]["time"] - min(each["time"] for each in counts), 3600 * DAY)
        for path in self.recordings():
            play(path)
