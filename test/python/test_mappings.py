"""An `out` that reaches the image's voxels through a second mapping."""

import mmap
import os
import sys
from multiprocessing.shared_memory import SharedMemory

import numpy as np
import pytest
from images import noise
from numpy.testing import assert_array_equal

import voxfilt

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux tells")
SHAPE = (2, 9, 14, 23)


@pytest.fixture
def voxels(rng):
    return noise(rng, SHAPE)


@pytest.fixture
def path(voxels, tmp_path):
    voxels.tofile(tmp_path / "voxels.raw")
    return tmp_path / "voxels.raw"


def mapped(path, mode="r+"):
    return np.memmap(path, np.float32, mode, shape=SHAPE)


def assert_refused(image, out):
    with pytest.raises(ValueError, match="both map the same file"):
        voxfilt.median(image, 1, axes=(-2, -1), out=out)


@pytest.mark.parametrize("mode", ["r", "r+", "c"])
def test_a_second_map_of_the_file_is_refused(path, voxels, mode):
    image = mapped(path, mode)
    os.link(path, path.with_name("link"))
    assert_refused(image, mapped(path.with_name("link")))
    assert_refused(np.asarray(image)[0], np.asarray(mapped(path))[0, ::-1])
    later = np.memmap(path, np.float32, "r+", 2 * 4096, SHAPE[1:])
    assert_refused(image[0], later)
    with path.open("r+b") as file:
        buffer = mmap.mmap(file.fileno(), 0)
    assert_refused(image, np.frombuffer(buffer, np.float32).reshape(SHAPE))
    assert_array_equal(mapped(path), voxels)


def test_two_outputs_may_not_share_a_file(path, voxels):
    with pytest.raises(ValueError, match="both map"):
        voxfilt.local_stats(voxels[0], 1, out=(mapped(path)[0], mapped(path)[0]))


def test_shared_memory_that_is_opened_twice_is_refused(voxels):
    first = SharedMemory(create=True, size=voxels.nbytes)
    second = SharedMemory(first.name)
    first.unlink()
    assert_refused(*(np.ndarray(SHAPE, "f", each.buf) for each in (first, second)))


def test_views_in_other_libraries_are_refused(path):
    itk = pytest.importorskip("itk")
    assert_refused(*(itk.image_view_from_array(mapped(path)[0]) for _ in range(2)))


def test_tensors_of_one_file_are_refused(path, voxels):
    torch = pytest.importorskip("torch")
    pair = [torch.from_file(str(path), True, voxels.size) for _ in range(2)]
    assert_refused(*(each.view(SHAPE) for each in pair))
    assert_refused(*(torch.from_numpy(mapped(path)) for _ in range(2)))


@pytest.mark.parametrize(
    "read, written, mode",
    [
        (np.s_[0], np.s_[1], "r+"),
        (np.s_[0, :, ::2], np.s_[0, :, 1::2], "r+"),
        (np.s_[0], np.s_[0], "c"),
    ],
    ids=["halves", "alternate rows", "private"],
)
def test_maps_that_share_no_voxel_are_served(path, voxels, read, written, mode):
    image, out = mapped(path, "r")[read], mapped(path, mode)[written]
    assert voxfilt.median(image, 1, out=out) is out
    assert_array_equal(out, voxfilt.median(voxels[read], 1))
    assert_array_equal(image, voxels[read])


def test_another_file_is_served(path, voxels):
    out = mapped(path.with_name("out.raw"), "w+")
    voxfilt.median(mapped(path), (0, 1, 1, 1), out=out)
    assert_array_equal(out, voxfilt.median(voxels, (0, 1, 1, 1)))
