#!/usr/bin/env python3
"""run.py FILE [NAME...]: runs unittest cases and reports in TAP, so that Meson counts skips."""

import sys
import unittest
from pathlib import Path


class TapResult(unittest.TestResult):
    def startTest(self, test):
        super().startTest(test)
        self.known = len(self.failures), len(self.errors), len(self.skipped)

    def stopTest(self, test):
        problems = self.failures[self.known[0] :] + self.errors[self.known[1] :]
        skips = "".join(f" # SKIP {reason}" for _, reason in self.skipped[self.known[2] :])
        print(f"{'not ok' if problems else 'ok'} {self.testsRun} {test.id()}{skips}", flush=True)


def main(path, names):
    sys.path[:0] = [str(path.parent), str(Path(__file__).parents[1])]
    result = TapResult()
    unittest.defaultTestLoader.testNamePatterns = [f"*{name}*" for name in names] or None
    unittest.defaultTestLoader.loadTestsFromModule(__import__(path.stem)).run(result)
    print(f"1..{result.testsRun}")
    for test, trace in result.failures + result.errors:
        print(test, trace, file=sys.stderr)
    return not result.wasSuccessful()


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]).resolve(), sys.argv[2:]))
