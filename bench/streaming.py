"""Times a median from .mhd to .mhd within a memory budget, at two sizes ten times apart.

usage: streaming.py VOXFILT [FOLDER]

Needs 3 GB in FOLDER, and 2 GB of memory for the run that it compares with.
"""

import filecmp
import os
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

BUDGET = "128M"
SLICE_BYTES = 512 * 512 * 2
RUNS = 3


def write_noise(header: Path, slices: int) -> None:
    data = header.with_suffix(".raw")
    header.write_text(
        f"NDims = 3\nDimSize = 512 512 {slices}\nElementType = MET_SHORT\n"
        f"ElementDataFile = {data.name}\n"
    )
    with data.open("wb") as file:
        for _ in range(slices):
            file.write(random.randbytes(SLICE_BYTES))


def median(
    voxfilt: str, source: Path, result: Path, *flags: str
) -> tuple[float, float, float]:
    """Returns the seconds that passed, those of the processors, and the peak in MB."""
    result.with_suffix(".raw").unlink(missing_ok=True)
    call = [
        voxfilt,
        "median",
        str(source),
        str(result),
        "--radius=1",
        "--backend=cpu",
        "--force",
    ]
    start = time.perf_counter()
    _, status, usage = os.wait4(subprocess.Popen([*call, *flags]).pid, 0)
    if status != 0:
        sys.exit("voxfilt failed")
    seconds = time.perf_counter() - start
    return seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024 / 1e6


def main(voxfilt: str, place: str | None = None) -> None:
    print("MB\tmemory\tseconds\tCPU seconds\tpeak MB\tsame bytes")
    for slices in (205, 2050):
        with tempfile.TemporaryDirectory(dir=place) as folder:
            source, whole, streamed = (Path(folder, f"{name}.mhd") for name in "abc")
            write_noise(source, slices)
            for result, flags in ((whole, []), (streamed, [f"--memory={BUDGET}"])):
                seconds, cpu, peak = min(
                    median(voxfilt, source, result, *flags) for _ in range(RUNS)
                )
                same = filecmp.cmp(
                    whole.with_suffix(".raw"), result.with_suffix(".raw"), shallow=False
                )
                print(
                    f"{slices * SLICE_BYTES / 1e6:.0f}\t{BUDGET if flags else 'all'}\t{seconds:.2f}\t{cpu:.2f}\t{peak:.0f}\t{same}",
                    flush=True,
                )


if __name__ == "__main__":
    main(*sys.argv[1:])
