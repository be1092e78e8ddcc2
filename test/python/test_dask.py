import os
import pickle
import subprocess
import sys
from functools import partial

import numpy as np
import pytest

import voxfilt

dask = pytest.importorskip("dask")
da = pytest.importorskip("dask.array")

SHAPE = (9, 14, 23)
UNEVEN = ((4, 5), (1, 0, 9, 4), (0, 12, 1, 1, 9, 0))
EDGES = ["nearest", "constant", "reflect", "mirror", "wrap"]
KERNEL = np.random.default_rng(1).random((2, 3, 6))
FILTERS = {
    "mean": partial(voxfilt.mean, radius=(1, 2, 3)),
    "std": partial(voxfilt.std, radius=(2, 0, 1)),
    "local_stats": partial(voxfilt.local_stats, radius=(1, 3, 2)),
    "median": partial(voxfilt.median, radius=(1, 1, 2)),
    "gaussian": partial(voxfilt.gaussian, sigma=(0.4, 0.7, 1.2)),
}
KERNEL_FILTERS = {
    "direct": partial(voxfilt.convolve, kernel=KERNEL, method="direct", normalize=True),
    "fft": partial(voxfilt.convolve, kernel=KERNEL, method="fft", normalize=True),
    "taps": partial(
        voxfilt.convolve, taps=[[1, 2], None, KERNEL[0, 0]], normalize=True
    ),
    "ncc": partial(voxfilt.ncc, template=KERNEL, method="direct"),
    "ncc-fft": partial(voxfilt.ncc, template=KERNEL, method="fft"),
}


@pytest.fixture(autouse=True)
def one_thread():
    with dask.config.set(scheduler="synchronous"):
        yield


@pytest.fixture
def image(rng):
    return rng.random(SHAPE, np.float32)


def outputs(result):
    return result if isinstance(result, tuple) else (result,)


def assert_as_in_memory(function, image, chunks, tolerance=2e-5):
    """Chunk by chunk, so that the sizes which the result declares are checked too."""
    results = outputs(function(da.from_array(image, chunks)))
    for lazy, expected in zip(results, outputs(function(image)), strict=True):
        assert (lazy.shape, lazy.dtype) == (expected.shape, expected.dtype)
        blocks = dask.compute(*lazy.to_delayed(optimize_graph=False).flat)
        places = da.core.slices_from_chunks(lazy.chunks)
        for block, place in zip(blocks, places, strict=True):
            np.testing.assert_allclose(
                block, expected[place], 0, tolerance, strict=True
            )


def edge(boundary):
    return {"boundary": boundary, "value": 0.25 if boundary == "constant" else 0}


@pytest.mark.parametrize(
    ("name", "boundary"),
    [(name, boundary) for name in FILTERS for boundary in EDGES]
    + [(name, "crop") for name in ("mean", "std", "local_stats")],
)
def test_filters(image, backend, name, boundary):
    function = partial(FILTERS[name], backend=backend, **edge(boundary))
    assert_as_in_memory(function, image, UNEVEN, 0 if name == "median" else 4e-6)


@pytest.mark.parametrize("shape", ["same", "full", "valid"])
@pytest.mark.parametrize("name", KERNEL_FILTERS)
def test_kernels_and_templates(image, backend, name, shape):
    for boundary in EDGES:
        function = partial(
            KERNEL_FILTERS[name], shape=shape, backend=backend, **edge(boundary)
        )
        assert_as_in_memory(function, image, UNEVEN)


@pytest.mark.parametrize("shape", ["same", "full", "valid"])
def test_masked_ncc(image, rng, backend, shape):
    function = partial(
        voxfilt.ncc,
        template=KERNEL,
        mask=rng.random(SHAPE) > 0.2,
        min_overlap=0.4,
        shape=shape,
        backend=backend,
    )
    assert_as_in_memory(function, image, UNEVEN)


@pytest.mark.parametrize(
    "chain",
    [
        voxfilt.Chain().median(1).gaussian(0.6, boundary="mirror").local_stats(1),
        voxfilt.Chain()
        .convolve(KERNEL, shape="full", normalize=True)
        .median((0, 1, 2), boundary="reflect")
        .convolve(KERNEL[:, :2], shape="valid", normalize=True),
    ],
    ids=["same", "full-then-valid"],
)
def test_chains(image, backend, chain):
    assert_as_in_memory(partial(chain, backend=backend), image, UNEVEN)


def test_random_chunks_and_windows(rng):
    for _ in range(60):
        shape = rng.integers(1, 30, rng.integers(1, 3))
        chunks = [
            tuple(np.diff(np.sort([0, *rng.integers(0, size + 1, 4), size])).tolist())
            for size in shape
        ]
        function = partial(
            voxfilt.convolve,
            kernel=rng.random(rng.integers(1, 2 * shape + 3)),
            normalize=True,
            shape=rng.choice(["same", "full"]),
            boundary=rng.choice(EDGES),
        )
        assert_as_in_memory(function, rng.random(shape), tuple(chunks), 1e-10)


def test_chunks_far_smaller_than_the_window_are_kept_but_not_filtered_alone(rng):
    image = rng.integers(0, 4096, (40, 30), np.uint16)
    function = partial(voxfilt.median, radius=(6, 35), boundary="reflect")
    assert_as_in_memory(function, image, (1, 4), 0)
    source = da.from_array(image, (1, 4))
    result = function(source)
    assert result.chunks == source.chunks
    calls = sum(key[0].startswith("voxfilt-median") for key in result.dask)
    assert 0 < calls < source.npartitions / 20


@pytest.mark.parametrize("axes", [(1, 2), (3, 1, 2), 0])
def test_batch_axes(rng, backend, axes):
    image = rng.integers(-999, 999, (4, 9, 10, 11, 3), np.int16)
    function = partial(voxfilt.median, radius=1, axes=axes, backend=backend)
    assert_as_in_memory(function, image, (3, 5, 6, 7, 2), 0)


def test_millimetres_byte_order_and_layout(image):
    function = partial(voxfilt.mean, radius=2, units="mm", spacing=(2, 1, 0.5))
    for chunks in (UNEVEN, -1):
        assert_as_in_memory(function, np.asfortranarray(image.astype(">f4")), chunks)


def test_a_nan_spreads_across_chunks_as_far_as_the_window(image):
    image[4, 10, 12] = np.nan
    assert_as_in_memory(KERNEL_FILTERS["fft"], image, UNEVEN)


def test_cupy_chunks_stay_on_the_gpu(image, gpu):
    cupy = pytest.importorskip("cupy")
    source = da.from_array(cupy.asarray(image), UNEVEN, asarray=False)
    function = FILTERS["local_stats"]
    for lazy, expected in zip(function(source), function(image), strict=True):
        assert isinstance(lazy._meta, cupy.ndarray)
        result = lazy.compute(scheduler="threads")
        np.testing.assert_allclose(result.get(), expected, 0, 4e-6)


def test_only_the_chunks_that_are_needed_are_read():
    asked = []

    def make(block_id=None):
        asked.append(block_id)
        return np.ones((10, 10), np.float32)

    source = da.map_blocks(
        make, chunks=((10,) * 5,) * 2, meta=np.empty((0, 0), np.float32)
    )
    result = voxfilt.mean(source, (0, 2))
    assert isinstance(result, da.Array)
    assert not asked
    result.blocks[1, 2].compute()
    assert sorted(asked) == [(1, 1), (1, 2), (1, 3)]


def test_options_may_be_iterators(image):
    source = da.from_array(image, 5)
    result = voxfilt.median(
        source, iter([1, 2]), axes=iter([2, 0]), devices=iter([0]), backend="cpu"
    )
    same = voxfilt.median(source, (1, 2), axes=(2, 0), devices=0, backend="cpu")
    assert result.name == same.name
    np.testing.assert_array_equal(result, voxfilt.median(image, (2, 0, 1)))


def test_the_client_needs_no_gpu(image):
    result = voxfilt.mean(da.from_array(image, 5), 1, backend="cuda", devices=[63])
    with pytest.raises((voxfilt.UnavailableError, ValueError)):
        result.compute()


@pytest.mark.parametrize(
    ("shape", "chunks", "tasks_per_chunk"),
    [((14_000,) * 3, 512, 10), ((20_000, 8192, 8192), (1, -1, -1), 4)],
)
def test_terabytes_make_a_small_graph(shape, chunks, tasks_per_chunk):
    source = da.ones(shape, chunks=chunks, dtype=np.uint16)
    result = voxfilt.median(source, 1)
    assert result.chunks == source.chunks
    assert len(result.dask.layers) <= 6
    assert len(result.dask) <= (1 + tasks_per_chunk) * source.npartitions
    layer = next(v for k, v in result.dask.layers.items() if "median" in k)
    assert len(pickle.dumps(next(iter(layer.values())))) < 2000


@pytest.mark.parametrize("name", ["fft", "ncc-fft"])
def test_a_corner_of_a_vast_image(image, name):
    """Indices pass 2**32, and the plan must not allocate for the whole."""
    vast = da.concatenate(
        [
            da.zeros((2**33, 14, 23), chunks=-1, dtype=np.float32),
            da.from_array(image, 3),
        ]
    )
    function = partial(KERNEL_FILTERS[name], shape="same")
    np.testing.assert_allclose(function(vast)[-3:], function(image)[-3:], 0, 2e-5)


def test_names_tell_calls_apart(image):
    source = da.from_array(image, 5)
    results = [
        voxfilt.mean(source, 1),
        voxfilt.mean(source + 1, 1),
        voxfilt.mean(source.rechunk(6), 1),
        voxfilt.mean(source, 2),
        voxfilt.mean(source, 1, axes=0),
        voxfilt.mean(source, 1, boundary="mirror"),
        voxfilt.mean(source, 1, output_type="float64"),
        voxfilt.mean(source, 1, backend="cpu"),
        voxfilt.std(source, 1),
        *voxfilt.local_stats(source, 1),
        voxfilt.convolve(source, KERNEL),
        voxfilt.convolve(source, KERNEL + 1),
    ]
    assert len({result.name for result in results}) == len(results)


def test_another_process_gives_the_same_name_and_computes_a_pickle(image):
    call = "voxfilt.Chain().median(1).convolve([[[1, 2]]])(da.from_array(image, 5))"
    result = eval(call)
    script = f"""
import pickle, sys, dask.array as da, voxfilt
image, result = pickle.load(sys.stdin.buffer)
pickle.dump(({call}.name, result.compute()), sys.stdout.buffer)"""
    answer = subprocess.check_output(
        [sys.executable, "-c", script], input=pickle.dumps((image, result))
    )
    name, values = pickle.loads(answer)
    assert name == result.name
    np.testing.assert_array_equal(values, result.compute())


@pytest.mark.skipif(sys.platform != "linux", reason="counts threads in /proc")
def test_dask_threads_share_one_pool(rng):
    image = rng.integers(0, 4096, (128, 256, 256), np.uint16)
    counts = []

    def count(block):
        counts.append(len(os.listdir("/proc/self/task")))
        return block

    function = partial(voxfilt.median, radius=1, backend="cpu", threads=4)
    result = function(da.from_array(image, (8, -1, -1), name=False))
    before = len(os.listdir("/proc/self/task"))
    counted = result.map_blocks(count, meta=result._meta)
    values = counted.compute(scheduler="threads", num_workers=8)
    assert max(counts) - before <= 8 + 3
    np.testing.assert_array_equal(values, function(image))


def test_wrong_calls_fail_before_any_compute(image):
    source = da.from_array(image, 5)
    for error, text, call in [
        (TypeError, "out is not for", lambda: voxfilt.mean(source, 1, out=source)),
        (TypeError, "progress", lambda: voxfilt.mean(source, 1, progress=print)),
        (TypeError, "peaks", lambda: voxfilt.ncc(source, KERNEL, peaks=1)),
        (TypeError, "complex", lambda: voxfilt.mean(source.astype(complex), 1)),
        (ValueError, "axes=", lambda: voxfilt.mean(source[..., :3], 1)),
        (ValueError, "units=", lambda: voxfilt.mean(source, 1, spacing=2)),
        (ValueError, "unknown sizes", lambda: voxfilt.mean(source[source > 0], 1)),
        (ValueError, "radius has 2", lambda: voxfilt.mean(source, (1, 2))),
        (ValueError, "backend", lambda: voxfilt.mean(source, 1, backend="gpu")),
    ]:
        with pytest.raises(error, match=text):
            call()


@pytest.mark.parametrize("change", [lambda a: a[1:], lambda a: a.astype(np.float64)])
def test_chunks_that_are_not_as_declared(image, change):
    source = da.from_array(image, (5, -1, -1)).map_blocks(change, dtype=image.dtype)
    with pytest.raises(ValueError, match="its Dask array says float32"):
        voxfilt.mean(source, 1).compute()
