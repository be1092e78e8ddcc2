#!/usr/bin/env python3
"""Times convolution and NCC against the kernel's width, by each method.

Prints a TSV table, where chosen_over_best is the forced time of the method that auto
chose over that of the fastest. Needs NumPy.
--peers times SimpleITK and OpenCV if they are installed.
"""

import argparse
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sweeps import (
    Noise,
    bench_rows,
    installed,
    numbers,
    print_machine,
    run_script,
    threads_of,
    time_checked,
    voxels_of,
)

WIDTHS_2D = "3,5,7,9,11,13,15,17,21,25,31,45,63,127,255"
WIDTHS_3D = "3,4,5,6,7,9,11,15,21,31"
LIBRARIES = ("itk", "opencv")
# Direct sums are timed at this width, unless a sweep has just timed a wider one.
PROBE_WIDTH = 3

Array = NDArray[Any]


@dataclass
class Forecast:
    """Foresees the time of direct sums from the last width that was timed."""

    dimension: int
    timer: Callable[[int], float]
    limit_s: float
    last: tuple[int, float] | None = None  # the width, and its milliseconds

    def affords(self, width: int) -> bool:
        if width <= PROBE_WIDTH:
            return True
        self.last = self.last or (PROBE_WIDTH, self.timer(PROBE_WIDTH))
        known, ms = self.last
        return ms * (width / known) ** self.dimension <= self.limit_s * 1e3


@dataclass(frozen=True)
class Peer:
    library: str
    name: str
    family: str
    # Takes the image and the kernel, and returns the call to time.
    prepare: Callable[[Array, Array], Callable[[], Any]]
    # The index in its result of the window that starts at the image's first voxel.
    offset: Callable[[int], int]
    as_array: Callable[[Any], Array] = np.asarray
    is_direct: bool = False
    takes: Callable[[Noise, int], bool] = lambda noise, width: True


def itk_peers(sitk: Any) -> Iterator[Peer]:
    def convolve(function: Any, image: Array, kernel: Array) -> Callable[[], Any]:
        images = map(sitk.GetImageFromArray, (image, kernel))
        return partial(function, *images, False, sitk.ConvolutionImageFilter.ZERO_PAD)

    def correlate(image: Array, template: Array) -> Callable[[], Any]:
        images = map(sitk.GetImageFromArray, (image, np.ones_like(image), template))
        return partial(sitk.NormalizedCorrelation, *images)

    def correlate_by_fft(image: Array, template: Array) -> Callable[[], Any]:
        images = map(sitk.GetImageFromArray, (image, template))
        return partial(sitk.FFTNormalizedCorrelation, *images)

    peer = partial(Peer, "itk", as_array=sitk.GetArrayViewFromImage)
    for name in ("Convolution", "FFTConvolution"):
        yield peer(
            name,
            "conv",
            partial(convolve, getattr(sitk, name)),
            lambda width: (width - 1) // 2,
            is_direct=name == "Convolution",
        )
    # SimpleITK pads an even template with zeros, which changes the scores.
    yield peer(
        "NormalizedCorrelation",
        "ncc",
        correlate,
        lambda width: width // 2,
        is_direct=True,
        takes=lambda noise, width: width % 2 == 1,
    )
    yield peer("FFTNormalizedCorrelation", "ncc", correlate_by_fft, lambda w: w - 1)


def opencv_peers(cv2: Any) -> Iterator[Peer]:
    def convolve(image: Array, kernel: Array) -> Callable[[], Any]:
        flipped = np.flip(kernel).copy()
        return partial(cv2.filter2D, image, -1, flipped, borderType=cv2.BORDER_CONSTANT)

    def correlate(image: Array, template: Array) -> Callable[[], Any]:
        return partial(cv2.matchTemplate, image, template, cv2.TM_CCOEFF_NORMED)

    peer = partial(Peer, "opencv", takes=lambda noise, width: len(noise.size) == 2)
    yield peer("filter2D", "conv", convolve, lambda width: width // 2)
    yield peer("matchTemplate", "ncc", correlate, lambda width: 0)


def find_peers(threads: int) -> Iterator[Peer]:
    if sitk := installed("SimpleITK"):
        sitk.ProcessObject.SetGlobalDefaultNumberOfThreads(threads)
        yield from itk_peers(sitk)
    if cv2 := installed("cv2"):
        cv2.setNumThreads(threads)
        yield from opencv_peers(cv2)


def check_result(peer: Peer, image: Array, kernel: Array, result: Any) -> None:
    """Peers are held to the same job, though not to the same accuracy."""
    width, weights = len(kernel), kernel.astype(float)
    for first in np.linspace(0, np.subtract(image.shape, width), 5).astype(int):
        window = image[tuple(slice(i, i + width) for i in first)].astype(float)
        if peer.family == "conv":
            expected = (window * np.flip(weights)).sum()
            tolerance = 1e-4 * expected
        else:
            expected = np.corrcoef(window.ravel(), weights.ravel())[0, 1]
            tolerance = 1e-3
        actual = peer.as_array(result)[tuple(first + peer.offset(width))]
        if not abs(actual - expected) <= tolerance:
            raise ValueError(f"{peer.name} gives {actual} in place of {expected}")


def time_peer(peer: Peer, noise: Noise, width: int) -> float:
    image = voxels_of(noise)
    kernel = np.random.default_rng(2).random((width,) * image.ndim, np.float32)
    check = partial(check_result, peer, image, kernel)
    return time_checked(peer.prepare(image, kernel), check)


class Sweep:
    """One operation on one image, at rising widths."""

    def __init__(
        self, family: str, noise: Noise, peers: list[Peer], options: argparse.Namespace
    ) -> None:
        self.family, self.noise, self.options = family, noise, options
        self.direct = Forecast(
            len(noise.size),
            lambda width: float(self.bench(width, ["direct"])["direct"]["ms"]),
            options.limit,
        )
        self.peers = {
            peer: Forecast(
                len(noise.size), partial(time_peer, peer, noise), options.peer_limit
            )
            for peer in peers
            if peer.family == family
        }

    def bench(self, width: int, methods: list[str]) -> dict[str, dict[str, str]]:
        name = self.noise.workload(self.family, width)
        names = (name if m == "auto" else f"{name}-{m}" for m in methods)
        flags = ("--mode", self.options.mode, "--threads", str(self.options.threads))
        rows = bench_rows(self.options.voxfilt, *names, *flags)
        return dict(zip(methods, rows, strict=True))

    def peer_cells(self, library: str, width: int, our_ms: float) -> list[str]:
        times = {}
        for peer, forecast in self.peers.items():
            if peer.library != library or not peer.takes(self.noise, width):
                continue
            if not peer.is_direct or forecast.affords(width):
                times[peer.name] = forecast.timer(width)
                forecast.last = (width, times[peer.name])
        if not times:
            return ["-"] * 3
        name, ms = min(times.items(), key=lambda item: item[1])
        return [f"{ms:.5g}", f"{ms / our_ms:.2f}", name]

    def print_row(self, width: int) -> None:
        forced = ["direct", "fft"] if self.direct.affords(width) else ["fft"]
        rows = self.bench(width, ["auto", *forced])
        ms = {method: float(row["ms"]) for method, row in rows.items()}
        if "direct" in ms:
            self.direct.last = (width, ms["direct"])
        cells = [rows["auto"]["workload"], rows["auto"]["method"]]
        cells += [f"{ms[m]:.5g}" if m in ms else "-" for m in ("auto", "direct", "fft")]
        chosen = ms.get(rows["auto"]["method"].partition("-")[0], ms["auto"])
        cells.append(f"{chosen / min(chosen, *(ms[m] for m in forced)):.2f}")
        for library in LIBRARIES if self.options.peers else ():
            cells += self.peer_cells(library, width, ms["auto"])
        print(*cells, sep="\t", flush=True)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.ArgumentDefaultsHelpFormatter
    )
    add = parser.add_argument
    add("--voxfilt", default="build/bin/voxfilt", help="the program")
    add("--mode", choices=("device", "host", "cpu"), default="cpu", help="of bench")
    add("--only", choices=("conv", "ncc"), help="leave the other operation out")
    add("--threads", type=int, default=0, help="for peers too; 0 for all")
    add("--size-2d", type=numbers, default="4096,4096", help="of the float32 picture")
    add("--size-3d", type=numbers, default="512,512,256", help="of the float32 volume")
    add("--widths-2d", type=numbers, default=WIDTHS_2D, help="empty for none")
    add("--widths-3d", type=numbers, default=WIDTHS_3D, help="empty for none")
    add("--limit", type=float, default=0.5, help="the most seconds for a direct run")
    add("--peers", action="store_true", help="also time ITK and OpenCV on the CPU")
    add("--peer-limit", type=float, default=20, help="the same for ITK's direct sums")
    options = parser.parse_args()
    if len(options.size_2d) != 2 or len(options.size_3d) != 3:
        parser.error("--size-2d takes X,Y and --size-3d takes X,Y,Z")
    for size, widths in (
        (options.size_2d, options.widths_2d),
        (options.size_3d, options.widths_3d),
    ):
        if any(not 2 <= width <= min(size) for width in widths):
            parser.error(f"a width is from 2 to the image's shortest side, {min(size)}")
    return options


def main() -> None:
    options = parse_arguments()
    options.threads = threads_of(print_machine(options.voxfilt), options.threads)
    print(f"# mode: {options.mode}; threads: {options.threads}")
    peers = list(find_peers(options.threads)) if options.peers else []

    columns = "workload method auto_ms direct_ms fft_ms chosen_over_best".split()
    for library in LIBRARIES if options.peers else ():
        columns += [f"{library}_ms", f"{library}_speedup", f"{library}_filter"]
    print(*columns, sep="\t")
    for family in [options.only] if options.only else ["conv", "ncc"]:
        for size, widths in (
            (options.size_2d, options.widths_2d),
            (options.size_3d, options.widths_3d),
        ):
            sweep = Sweep(family, Noise(tuple(size), "float32"), peers, options)
            for width in sorted(widths):
                sweep.print_row(width)


if __name__ == "__main__":
    run_script(main)
