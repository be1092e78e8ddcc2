"""Small DICOM files for the tests, and the calls that read them back."""

import os
import resource
import subprocess
import sys
import tempfile
import unittest
import warnings
from pathlib import Path

try:
    import nrrd
    import numpy as np
    import pydicom
    from pydicom import uid
except ImportError as missing:
    print(f"skipped: {missing}")
    sys.exit(77)

VOXFILT = sys.argv.pop(1)
AXIAL = [1, 0, 0, 0, 1, 0]


def item(**attributes):
    data = pydicom.Dataset()
    data.update(attributes)
    return data


def groups(**sequences):
    """Functional groups, as in groups(PlanePosition={"ImagePositionPatient": ...})."""
    return item(**{f"{k}Sequence": [item(**v)] for k, v in sequences.items()})


def image(pixels=1, z=0, **attributes):
    """A CT slice. A number fills 3 x 2 pixels, and None removes an attribute."""
    if np.isscalar(pixels):
        pixels = np.full((2, 3), pixels, np.uint16)
    colour = attributes.get("SamplesPerPixel", 1) == 3
    shape = pixels.shape[:-1] if colour else pixels.shape
    bits = attributes.get("BitsStored", 8 * pixels.itemsize)
    usual = {
        "SOPClassUID": uid.CTImageStorage,
        "SOPInstanceUID": uid.generate_uid(),
        "Modality": "CT",
        "SeriesInstanceUID": f"2.25.{attributes.get('SeriesNumber', 1)}00",
        "SeriesNumber": 1,
        "ImagePositionPatient": [0, 0, z],
        "ImageOrientationPatient": AXIAL,
        "PixelSpacing": [0.5, 0.25],
        "SamplesPerPixel": 1,
        "PhotometricInterpretation": "RGB" if colour else "MONOCHROME2",
        "PlanarConfiguration": 0 if colour else None,
        "NumberOfFrames": shape[0] if len(shape) == 3 else None,
        "Rows": shape[-2],
        "Columns": shape[-1],
        "BitsAllocated": 8 * pixels.itemsize,
        "BitsStored": bits,
        "HighBit": bits - 1,
        "PixelRepresentation": int(pixels.dtype.kind == "i"),
        "PixelData": pixels.tobytes(),
    }
    data = item(**{k: v for k, v in (usual | attributes).items() if v is not None})
    data.file_meta = pydicom.FileMetaDataset()
    data.file_meta.TransferSyntaxUID = uid.ExplicitVRLittleEndian
    return data


def limit_memory():
    resource.setrlimit(resource.RLIMIT_DATA, (1 << 30, 1 << 30))


class ScanTest(unittest.TestCase):
    def setUp(self):
        warnings.simplefilter("ignore")
        self.root = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.folder = self.root / "Schädel 脑 scan"
        self.folder.mkdir()
        self.out = self.root / "out.nrrd"
        self.environment = dict(os.environ)
        self.before_start = None

    def save(self, name, data):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        pydicom.dcmwrite(path, data, enforce_file_format=True)
        return path

    def save_all(self, images):
        """Under names that run against their order."""
        for index, data in enumerate(images):
            self.save(f"I{999 - index}", data)

    def call(self, *arguments):
        return subprocess.run(
            [VOXFILT, *arguments],
            capture_output=True,
            encoding="utf-8",
            env=self.environment,
            preexec_fn=self.before_start,
        )

    def copy(self, flags, source):
        self.out.unlink(missing_ok=True)
        return self.call(
            "median", source or self.folder, self.out, "--radius=0", *flags
        )

    def read(self, *flags, source=None, warning=None):
        """The voxels, x last. Keeps the origin and the step along each axis."""
        result = self.copy(flags, source)
        self.assertEqual(result.returncode, 0, result.stderr)
        if warning is None:
            self.assertEqual(result.stderr, "")
        else:
            self.assertIn(warning, result.stderr)
        voxels, header = nrrd.read(str(self.out), index_order="C")
        self.steps = np.array([s for s in header["space directions"] if s[0] == s[0]])
        self.origin = header["space origin"]
        return voxels

    def corners(self, *flags, **options):
        return self.read(*flags, **options)[..., 0, 0].tolist()

    def refused(self, *causes, flags=(), source=None):
        result = self.copy(flags, source)
        self.assertEqual(result.returncode, 1, result.stderr)
        self.assertTrue(result.stderr.startswith("voxfilt: "), result.stderr)
        for cause in causes:
            self.assertIn(cause, result.stderr)
        self.assertFalse(self.out.exists())

    def info(self, *flags, source=None):
        result = self.call("info", source or self.folder, *flags)
        self.assertEqual(result.returncode, 0, result.stderr)
        return result.stdout
