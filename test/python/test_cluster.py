"""examples/python/filter_zarr.py, on real worker processes."""

import runpy
import shutil
import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

import voxfilt

dask = pytest.importorskip("dask")
distributed = pytest.importorskip("distributed")
da = pytest.importorskip("dask.array")
psutil = pytest.importorskip("psutil")
zarr = pytest.importorskip("zarr", "3")

EXAMPLE = Path(__file__).parents[2] / "examples/python/filter_zarr.py"
example = SimpleNamespace(**runpy.run_path(str(EXAMPLE)))

LIMIT = 220_000_000
SHAPE, CHUNKS = (1700, 250, 260), (40, 128, 260)


@pytest.fixture(scope="module")
def large(tmp_path_factory):
    """A Zarr array, and its median from one call in memory."""
    folder = tmp_path_factory.mktemp("large")
    image = np.random.default_rng(1).random(SHAPE, np.float32)
    assert image.nbytes > 2 * LIMIT
    volume = zarr.create_array(
        folder, shape=SHAPE, chunks=CHUNKS, dtype=image.dtype, compressors=None
    )
    volume[:] = image
    expected = voxfilt.median(image, 1, backend="cpu")
    del image
    yield folder, expected
    shutil.rmtree(folder)


@pytest.fixture
def small(tmp_path, rng):
    image = rng.integers(0, 4096, (20, 30, 40), np.uint16)
    zarr.create_array(
        tmp_path / "in",
        data=image,
        chunks=(8, 16, 16),
        attributes={"unit": "um"},
        dimension_names=list("zyx"),
    )
    return image


@pytest.fixture
def on_cpu(monkeypatch):
    """CUDA's own host memory would not fit the limit."""
    monkeypatch.setenv("VOXFILT_BACKEND", "cpu")


@pytest.fixture
def two_processors(monkeypatch):
    """More would give a worker more threads, each with chunks of its own in memory."""
    monkeypatch.setitem(example.filter_zarr.__globals__, "CPU_COUNT", 2)


def worker_processes():
    return set(distributed.get_client().run(lambda: psutil.Process().pid).values())


@pytest.mark.parametrize("ends_a_worker", [False, True])
def test_a_volume_larger_than_the_workers_memory(
    large, tmp_path, on_cpu, two_processors, ends_a_worker
):
    source, expected = large
    seen = {}

    def progress(fraction):
        if fraction >= 0.5 and "halfway" not in seen:
            seen["halfway"] = worker_processes()
            if ends_a_worker:
                psutil.Process(min(seen["halfway"])).kill()
            seen["written"] = zarr.open_array(
                *tmp_path.glob(".*/out")
            ).nchunks_initialized
        if fraction == 1:
            client = distributed.get_client()
            client.wait_for_workers(2, timeout=60)
            seen["end"] = worker_processes()
            workers = client.scheduler_info()["workers"].values()
            assert [each["memory_limit"] for each in workers] == [LIMIT, LIMIT]

    chain = voxfilt.Chain().median(1)
    # Workers that are near the limit when idle would pause for ever. Nannies still enforce it.
    with dask.config.set({"distributed.worker.memory.pause": False}):
        example.filter_zarr(source, tmp_path / "out", chain, 2, str(LIMIT), progress)

    result = zarr.open_array(tmp_path / "out")
    assert 0.5 <= seen["written"] / result.nchunks < 0.9
    assert len(seen["halfway"]) == 2
    assert len(seen["halfway"] - seen["end"]) == ends_a_worker
    assert (result.shape, result.dtype) == (expected.shape, expected.dtype)
    for z in range(0, SHAPE[0], CHUNKS[0]):
        assert np.array_equal(result[z : z + CHUNKS[0]], expected[z : z + CHUNKS[0]])
    shutil.rmtree(tmp_path / "out")


def test_the_command(small, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(
        sys, "argv", "filter_zarr.py in out gaussian 1.5 --axes 1 2".split()
    )
    example.main()
    result = zarr.open_array("out")
    np.testing.assert_allclose(
        result[:], voxfilt.gaussian(small, (0, 1.5, 1.5)), 0, 4096 * 4e-6
    )
    assert (result.chunks, result.attrs["unit"]) == ((8, 16, 16), "um")
    assert result.metadata.dimension_names == ("z", "y", "x")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["in", "out"]

    with pytest.raises(SystemExit, match="out exists already"):
        example.main()
    monkeypatch.setattr(sys, "argv", "filter_zarr.py none new median 1".split())
    with pytest.raises(SystemExit, match="none"):
        example.main()


def test_a_damaged_chunk_leaves_no_output(small, tmp_path):
    (tmp_path / "in/c/2/1/2").write_bytes(b"damaged")
    chain = voxfilt.Chain().median(1)
    with pytest.raises(RuntimeError, match="Zstd"):
        example.filter_zarr(tmp_path / "in", tmp_path / "out", chain, 1, None, float)
    assert [path.name for path in tmp_path.iterdir()] == ["in"]


def test_workers_listen_locally_and_keep_to_their_share_of_threads(on_cpu, monkeypatch):
    monkeypatch.setitem(example.environments.__globals__, "CPU_COUNT", 1)

    def threads_used(**options):
        # The worker has one thread, so its report is that of the last chunk.
        voxfilt.median(
            da.ones((64, 256, 256), dtype="u2"), 1, **options
        ).max().compute()
        return client.submit(voxfilt.last_report, pure=False).result().threads

    with example.local_cluster(1, None) as client:
        assert (threads_used(), threads_used(threads=2)) == (1, 2)
        addresses = {
            connection.laddr.ip
            for process in map(psutil.Process, [None, *worker_processes()])
            for connection in process.net_connections()
            if connection.status == psutil.CONN_LISTEN
        }
    assert addresses == {"127.0.0.1"}


def test_each_gpu_gets_a_worker(monkeypatch):
    def gpus_seen(*arguments):
        return [
            each["CUDA_VISIBLE_DEVICES"] for each in example.environments(*arguments)
        ]

    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    assert gpus_seen(3, None) == ["0", "1", "2"]
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "5,2")
    assert gpus_seen(2, 3) == ["5", "2", "5"]
