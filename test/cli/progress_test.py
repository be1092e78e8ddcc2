"""The filters' progress bar on a terminal, and Ctrl-C.

usage: progress_test.py VOXFILT
"""

import os
import pty
import random
import re
import signal
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

VOXFILT = Path(sys.argv[1]).absolute()
# Far too slow to end on the large input before a test stops it.
SLOW = "--method direct --backend cpu --threads 1".split()


def save(name: str, *size: int) -> None:
    header = f"NRRD0004\ntype: uint8\ndimension: 3\nsizes: {size[0]} {size[1]} {size[2]}\nencoding: raw\n\n"
    Path(name).write_bytes(
        header.encode() + random.randbytes(size[0] * size[1] * size[2])
    )


class Progress(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        os.chdir(folder.name)
        save("large.nrrd", 200, 200, 200)
        save("small.nrrd", 2, 2, 2)
        save("kernel.nrrd", 31, 31, 31)

    def stop_at(self, pattern: bytes, stop: int, words: str) -> bytes:
        """Returns all that the terminal got."""
        screen, terminal = pty.openpty()
        process = subprocess.Popen(
            [VOXFILT, "convolve", "--force", *words.split(), *SLOW],
            stderr=terminal,
            # A shell's background job would inherit an ignored Ctrl-C.
            preexec_fn=lambda: signal.signal(stop, signal.SIG_DFL),
        )
        os.close(terminal)
        shown, sent = b"", False
        try:
            while more := os.read(screen, 4096):
                shown += more
                if not sent and re.search(pattern, shown):
                    process.send_signal(stop)
                    sent = True
        except OSError:
            pass  # So Linux says that the terminal is closed.
        os.close(screen)
        self.assertEqual(process.wait(), 1, shown)
        return shown

    def test_a_signal_clears_the_bar_and_leaves_nothing(self):
        Path("out.nrrd").write_text("older")
        before = sorted(os.listdir())
        for stop in (signal.SIGINT, signal.SIGTERM):
            shown = self.stop_at(
                rb"\[#+\.+\] +\d+ %  filtering",
                stop,
                "large.nrrd kernel.nrrd out.nrrd --preview look.png",
            )
            self.assertRegex(
                shown, rb"\r +\rvoxfilt: interrupted; nothing was written\r\n$"
            )
            self.assertEqual(sorted(os.listdir()), before)
            self.assertEqual(Path("out.nrrd").read_text(), "older")

    def test_a_batch_keeps_what_is_done(self):
        shown = self.stop_at(
            rb"%  1 of 2 inputs done",
            signal.SIGINT,
            "small.nrrd large.nrrd kernel.nrrd --out-dir out",
        )
        self.assertIn(
            b"\rvoxfilt: interrupted; the outputs of 1 of 2 inputs were written", shown
        )
        self.assertEqual(os.listdir("out"), ["small.nrrd"])


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1] + sys.argv[2:])
