#!/usr/bin/env python3
"""Times the rank filters, masks and voxfilt.sitk's morphology on the CPU, each beside a peer, as a TSV.

ratio is peer_ms over ms. Every call allocates its result, and a result that should equal
the peer's is held to it at every voxel.
"""

import argparse
import os
import sys
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import SimpleITK
from numpy.typing import NDArray
from scipy import ndimage
from sweeps import Noise, installed, numbers, time_checked, voxels_of

import voxfilt
import voxfilt.sitk

Run = Callable[[], Any]
KERNELS = {"box": SimpleITK.sitkBox, "ball": SimpleITK.sitkBall}


class Peer(NamedTuple):
    name: str
    run: Run
    # Ours, as it gives the same values. None where the peer does other work.
    equal: Run | None


class Row(NamedTuple):
    name: str
    run: Run
    peers: list[Peer]


def text_of(image: NDArray[Any]) -> str:
    return f"{'x'.join(map(str, image.shape[::-1]))}-{image.dtype}"


def ellipsoid(shape: tuple[int, ...], scale: float = 1) -> NDArray[np.bool_]:
    """At a scale of 1 it touches the faces. With odd sizes, that is ITK's ball."""
    lines = np.ix_(*[(np.arange(size) + 0.5) * 2 / size - 1 for size in shape])
    return np.asarray(sum(line**2 for line in lines) <= scale**2)


def blobs(size: tuple[int, ...]) -> NDArray[np.uint8]:
    smooth = voxfilt.gaussian(voxels_of(Noise(size, "float32")), 4, boundary="wrap")
    return np.asarray(smooth > np.percentile(smooth, 80), np.uint8)


def drop_in(row: str, name: str, image: NDArray[Any], *settings: Any) -> Row:
    given = SimpleITK.GetImageFromArray(image), *settings
    ours, stock = (partial(getattr(m, name), *given) for m in (voxfilt.sitk, SimpleITK))
    return Row(row, ours, [Peer("SimpleITK", stock, ours)])


def ranks(size: tuple[int, ...]) -> Iterator[Row]:
    image = voxels_of(Noise(size, "int16"))
    for percent, window in [(25, "box"), (25, "ball"), (50, "ball")]:
        for radius in (2, 5) if len(size) == 2 else (1, 3):
            name = f"rank-{text_of(image)}-{window}{radius}-p{percent}"
            shape: Any = {"window": window}
            ours = partial(voxfilt.percentile, image, percent, radius, **shape)
            width = (2 * radius + 1,) * len(size)
            footprint = ellipsoid(width, 1 if window == "ball" else 2)
            scipy = partial(
                ndimage.percentile_filter,
                image,
                percent,
                None,
                footprint,
                mode="nearest",
            )
            settings = percent / 100, [radius] * 3, KERNELS[window]
            itk = drop_in(name, "Rank", image, *settings).peers
            yield Row(name, ours, [*itk, Peer("SciPy", scipy, ours)])


def extremes(size: tuple[int, ...], radii: list[int], dip: Any) -> Iterator[Row]:
    image = voxels_of(Noise(size, "int16"))
    filters: list[tuple[str, Any, str, str]] = [
        ("max", voxfilt.maximum, "GrayscaleDilate", "Dilation"),
        ("min", voxfilt.minimum, "GrayscaleErode", "Erosion"),
    ]
    for short, function, in_itk, in_dip in filters:
        for window, kernel in KERNELS.items():
            for radius in radii:
                name = f"{short}-{text_of(image)}-{window}{radius}"
                ours = partial(function, image, radius, window=window)
                peers = drop_in(name, in_itk, image, [radius] * 3, kernel).peers
                if dip:
                    form = "rectangular" if window == "box" else "elliptic"
                    element = dip.SE(2 * radius + 1, form)
                    run = partial(getattr(dip, in_dip), dip.Image(image, None), element)
                    # There SimpleITK takes tens of times as long.
                    is_large = window == "ball" and len(size) == 3 and radius > 5
                    peers = [*([] if is_large else peers), Peer("DIPlib", run, ours)]
                yield Row(name, ours, peers)


def binary(size: tuple[int, ...], radii: list[int]) -> Iterator[Row]:
    image = blobs(size)
    names = {"dilate": "BinaryDilate", "close": "BinaryMorphologicalClosing"}
    for short, name in names.items():
        for radius in sorted({max(each, 3) for each in radii}):
            row = f"{short}-{text_of(image)}-ball{radius}"
            yield drop_in(row, name, image, [radius] * 3)


def masked(size: tuple[int, ...]) -> Iterator[Row]:
    image = voxels_of(Noise(size, "float32"))
    whole = ellipsoid(image.shape)
    hundredth = ellipsoid(image.shape, (0.01 / whole.mean()) ** (1 / len(size)))
    filters: dict[str, Callable[..., Any]] = {
        "mean-r2": partial(voxfilt.mean, image, 2),
        "std-r2": partial(voxfilt.std, image, 2),
        "stats-r2": partial(voxfilt.local_stats, image, 2),
        "gauss-s2": partial(voxfilt.gaussian, image, 2),
        "median-r1": partial(voxfilt.median, image, 1),
        "median-r2": partial(voxfilt.median, image, 2),
        "p25-ball2": partial(voxfilt.percentile, image, 25, 2, window="ball"),
        "max-ball3": partial(voxfilt.maximum, image, 3, window="ball"),
    }
    for name, run in filters.items():
        row, peer = f"masked-{text_of(image)}-{name}", Peer("unmasked", run, None)
        yield Row(row, partial(run, mask=whole), [peer])
    for name, run in filters.items():
        row, peer = f"hundredth-{text_of(image)}-{name}", Peer("copy", image.copy, None)
        yield Row(row, partial(run, mask=hundredth), [peer])


def drop_ins(size: tuple[int, ...]) -> Iterator[Row]:
    grey, labels = voxels_of(Noise(size, "int16")), blobs(size)
    forms = ["Dilate", "Erode", "MorphologicalOpening", "MorphologicalClosing"]
    names = [kind + form for kind in ("Grayscale", "Binary") for form in forms]
    for name in ["Rank", "BinaryMedian", *names]:
        image = labels if name.startswith("Binary") else grey
        yield drop_in(f"sitk-{text_of(image)}-{name}", name, image)


def as_array(result: Any) -> NDArray[Any]:
    is_image = isinstance(result, SimpleITK.Image)
    return np.asarray(SimpleITK.GetArrayFromImage(result) if is_image else result)


def time_row(row: Row) -> None:
    def check(peer: Peer, result: Any) -> None:
        if peer.equal and not np.array_equal(as_array(peer.equal()), as_array(result)):
            sys.exit(f"{row.name} differs from {peer.name}")

    row.run()
    report = voxfilt.last_report()
    if not report or report.backend != "cpu":
        sys.exit(f"{row.name} ran as {report}")
    ms = time_checked(row.run, lambda result: None)
    for peer in row.peers:
        peer_ms = time_checked(peer.run, partial(check, peer), slow_ms=50)
        figures = f"{peer_ms:.3f}", f"{ms:.3f}", f"{peer_ms / ms:.2f}"
        print(row.name, peer.name, *figures, report.method, sep="\t", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("prefixes", nargs="*", help="of the workloads to run")
    parser.add_argument("--size-2d", type=numbers, default="1024,1024", help="x,y")
    parser.add_argument("--size-3d", type=numbers, default="128,128,48", help="x,y,z")
    parser.add_argument("--size-masked", type=numbers, default="256,256,128")
    parser.add_argument("--radii", type=numbers, default="2,5,10", help="of morphology")
    parser.add_argument("--threads", type=int, default=os.cpu_count())
    given = parser.parse_args()

    os.environ.update(VOXFILT_BACKEND="cpu", OMP_NUM_THREADS=str(given.threads))
    SimpleITK.ProcessObject.SetGlobalDefaultNumberOfThreads(given.threads)
    print(f"# threads: {given.threads}")
    installed("SimpleITK")
    installed("scipy")
    if dip := installed("diplib"):
        dip.SetNumberOfThreads(given.threads)

    sizes = tuple(given.size_2d), tuple(given.size_3d)
    groups = [
        *map(ranks, sizes),
        *[extremes(size, given.radii, dip) for size in sizes],
        *[binary(size, given.radii) for size in sizes],
        masked(tuple(given.size_masked)),
        *map(drop_ins, [(64, 64), (256, 256), (1024, 1024), (64, 64, 64)]),
    ]
    print("workload", "peer", "peer_ms", "ms", "ratio", "method", sep="\t")
    for group in groups:
        for row in group:
            if row.name.startswith(tuple(given.prefixes) or ""):
                time_row(row)


if __name__ == "__main__":
    main()
