#!/usr/bin/env python3
"""Times the recursive Gaussian, its gradient and its Laplacian on the CPU, beside ITK and DIPlib, as a TSV.

ratio is peer_ms over ms. Every call allocates its result. apart is the largest difference from
SimpleITK's result, over that result's range; DIPlib's recursion is another, and is not compared.
On one thread the times are CPU time, and on more they are wall time.
"""

import argparse
import os
from functools import partial
from typing import Any

import numpy as np
import SimpleITK
from drop_in_sweep import least_us
from sweeps import Noise, installed, numbers, voxels_of

import voxfilt

# Ours, ITK's and DIPlib's.
FILTERS: dict[str, tuple[Any, str, str]] = {
    "gauss": (voxfilt.gaussian, "SmoothingRecursiveGaussian", "Gauss"),
    "gradient": (
        voxfilt.gradient_magnitude,
        "GradientMagnitudeRecursiveGaussian",
        "GradientMagnitude",
    ),
    "laplace": (voxfilt.laplace, "LaplacianRecursiveGaussian", "Laplace"),
}


def time_peers(name: str, noise: Noise, sigma: int, threads: int, dip: Any) -> None:
    function, in_itk, in_dip = FILTERS[name]
    array = voxels_of(noise)
    ours = partial(function, array, sigma, form="recursive", threads=threads)
    itk = partial(getattr(SimpleITK, in_itk), SimpleITK.GetImageFromArray(array), sigma)
    expected = SimpleITK.GetArrayFromImage(itk())
    apart = np.abs(ours() - expected).max() / np.ptp(expected)
    peers = [("SimpleITK", itk, f"{apart:.1g}")]
    if dip:
        given = dip.Image(array, None), [float(sigma)]
        run = partial(
            getattr(dip, in_dip),
            *given,
            method="iir" if name == "gauss" else "gaussiir",
        )
        peers.append(("DIPlib", run, ""))

    row = f"{name}-{'x'.join(map(str, noise.size))}-{noise.dtype}-s{sigma}"
    ms = least_us(ours, threads) / 1000
    for peer, run, difference in peers:
        peer_ms = least_us(run, threads) / 1000
        figures = f"{peer_ms:.2f}", f"{ms:.2f}", f"{peer_ms / ms:.2f}"
        print(row, peer, *figures, difference, sep="\t", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size-2d", type=numbers, default="2048,2048", help="x,y")
    parser.add_argument("--size-3d", type=numbers, default="256,256,64", help="x,y,z")
    parser.add_argument("--sigmas", type=numbers, default="1,2,3,30,150")
    parser.add_argument("--type", default="float32")
    parser.add_argument("--threads", type=int, default=1)
    given = parser.parse_args()

    os.environ["VOXFILT_BACKEND"] = "cpu"
    SimpleITK.ProcessObject.SetGlobalDefaultNumberOfThreads(given.threads)
    print(f"# threads: {given.threads}")
    installed("SimpleITK")
    if dip := installed("diplib"):
        dip.SetNumberOfThreads(given.threads)

    print("workload", "peer", "peer_ms", "ms", "ratio", "apart", sep="\t")
    for size in filter(None, (given.size_2d, given.size_3d)):
        for name in FILTERS:
            for sigma in given.sigmas:
                noise = Noise(tuple(size), given.type)
                time_peers(name, noise, sigma, given.threads, dip)


if __name__ == "__main__":
    main()
