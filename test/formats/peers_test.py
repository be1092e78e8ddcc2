"""Holds what voxfilt reads and writes against nibabel, pynrrd, tifffile, Pillow and SimpleITK.

usage: peers_test.py VOXFILT SUBJECT

Runs the checks of SUBJECT_checks.py, each in an empty folder.
"""

import importlib
import os
import sys
import tempfile

SKIPPED = 77


def main(subject: str) -> int:
    try:
        module = importlib.import_module(f"{subject}_checks")
    except ModuleNotFoundError as missing:
        if missing.name == f"{subject}_checks":
            raise
        print(f"skipped: {missing}")
        return SKIPPED
    for name, check in list(vars(module).items()):
        if name.startswith("check_"):
            with tempfile.TemporaryDirectory() as folder:
                os.chdir(folder)
                print(name, flush=True)
                check()
    return 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[2]))
