"""NCC's mask is an input of each run."""

import pickle

import numpy as np
import pytest
from images import assert_close, count_runs, noise
from numpy.testing import assert_array_equal

import voxfilt
from voxfilt import Chain, ncc


def by_definition(image, template, mask, fraction=0):
    """In the shape full."""
    margins = [(size - 1, size - 1) for size in template.shape]
    windows, counted = (
        np.lib.stride_tricks.sliding_window_view(np.pad(each, margins), template.shape)
        for each in (image.astype(float), mask > 0)
    )
    scores = np.zeros(windows.shape[: image.ndim])
    least = max(int(fraction * counted.reshape(scores.size, -1).sum(1).max()), 2)
    for index in np.ndindex(scores.shape):
        if (inside := counted[index]).sum() >= least:
            scores[index] = np.corrcoef(windows[index][inside], template[inside])[0, 1]
    return scores


@pytest.fixture
def scene(rng):
    """The mask is sparse, so no window lies wholly inside it."""
    return noise(rng, (20, 23)), rng.random((4, 5)), rng.random((20, 23)) - 0.6


@pytest.mark.parametrize("fraction", [0, 0.7])
@pytest.mark.parametrize("dtype", ["bool", "int8", "float16", "float64", "int64"])
def test_each_mask_counts_as_it_is_now(scene, backend, fraction, dtype):
    image, template, values = scene
    mask = (values > 0 if dtype == "bool" else values * 100).astype(dtype)
    for _ in range(2):
        scores = ncc(
            image,
            template,
            shape="full",
            mask=mask,
            min_overlap=fraction,
            backend=backend,
        )
        assert_close(scores, by_definition(image, template, mask, fraction), 2e-5)
        mask[5:15, 5:15] = 1


@pytest.mark.parametrize("fraction", [0, 0.7])
@pytest.mark.parametrize(
    "shape, axes", [((20, 23, 3), (0, 1)), ((2, 3, 20, 23), (2, 3))]
)
def test_one_mask_serves_a_batch_in_one_run(rng, scene, backend, shape, axes, fraction):
    (_, template, mask), image = scene, noise(rng, shape)
    how = {"mask": mask, "min_overlap": fraction, "shape": "full", "axes": axes}
    scores, runs = count_runs(ncc, image, template, **how, backend=backend)
    assert runs == 1
    pictures, maps = (np.moveaxis(each, axes, (-2, -1)) for each in (image, scores))
    for index in np.ndindex(pictures.shape[:-2]):
        assert_close(
            maps[index], by_definition(pictures[index], template, mask, fraction), 2e-5
        )


def two_masked_steps(rng, template, mask, given=np.asarray):
    first = {"mask": mask, "shape": "full", "min_overlap": 0.5, "method": "direct"}
    second = {"mask": rng.random((23, 27)) > 0.3, "method": "direct"}
    chain = Chain().mean(1)
    for how in (first, second):
        chain = chain.ncc(template, **how | {"mask": given(how["mask"])})
    return chain, first, second


def test_a_chain_takes_a_copy_of_each_steps_mask(rng, scene, backend):
    image, template, mask = scene
    chain, first, second = two_masked_steps(rng, template, mask)
    expected = voxfilt.mean(image, 1, backend=backend)
    for how in (first, second):
        expected = ncc(expected, template, **how, backend=backend)
    mask[...] = 1
    for each in (chain, pickle.loads(pickle.dumps(chain))):
        assert_array_equal(each(image, backend=backend), expected)


def test_an_empty_mask_is_refused(scene):
    image, template, mask = scene
    with pytest.raises(ValueError, match="the mask is empty"):
        ncc(image, template, mask=-abs(mask))


@pytest.mark.parametrize("fraction", [0, 0.7])
@pytest.mark.parametrize("chunks", [(6, 7), ((0, 1, 19), (20, 3))])
def test_a_lazy_mask_is_cut_with_the_image(scene, backend, fraction, chunks):
    da = pytest.importorskip("dask.array")
    image, template, mask = scene
    mask[:12, :14] = 0
    how = {"shape": "full", "min_overlap": fraction, "backend": backend}
    expected = by_definition(image, template, mask, fraction)
    lazy = da.from_array(mask, chunks)
    for each in (da.from_array(image, (5, 9)), image):
        assert_close(np.asarray(ncc(each, template, mask=lazy, **how)), expected, 2e-5)
    stack = da.from_array(np.stack([image] * 3), (2, 5, 9))
    scores = ncc(stack, template.T, mask=lazy, axes=(2, 1), **how)
    assert_close(scores.compute()[2], expected, 2e-5)
    with pytest.raises(ValueError, match="the mask is empty"):
        ncc(stack[0], template, mask=lazy * 0, min_overlap=0.5)


def test_a_chain_on_chunks_cuts_each_mask_for_its_step(rng, scene):
    da = pytest.importorskip("dask.array")
    image, template, mask = scene
    chain, *_ = two_masked_steps(rng, template, mask, lambda a: da.from_array(a, 8))
    assert_close(chain(da.from_array(image, (9, 7))).compute(), chain(image), 1e-3)


def test_only_the_chunks_of_a_mask_that_are_needed_are_read(rng):
    da = pytest.importorskip("dask.array")
    asked = []

    def make(block_id=None):
        asked.append(block_id)
        return np.ones((10, 10), bool)

    mask = da.map_blocks(make, chunks=((10,) * 5,) * 2, meta=np.empty((0, 0), bool))
    image = da.from_array(rng.random((50, 50)), 10)
    scores = ncc(image, [[1, 2, 4]], mask=mask, shape="same")
    assert not asked
    scores.blocks[1, 2].compute()
    assert sorted(asked) == [(1, 1), (1, 2), (1, 3)]
