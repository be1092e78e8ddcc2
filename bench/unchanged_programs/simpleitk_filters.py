"""usage: simpleitk_filters.py IMAGE KERNEL FOLDER

Does with SimpleITK what stock_filters.cxx does with ITK.
"""

import importlib
import sys
import time
from collections.abc import Callable
from typing import Any

sitk = importlib.import_module("SimpleITK")


def trials(image: Any, kernel: Any) -> dict[str, Callable[[], Any]]:
    everywhere = sitk.Image(image.GetSize(), image.GetPixelID()) + 1
    everywhere.CopyInformation(image)
    labels = sitk.Cast(image > 0, image.GetPixelID())
    filters: dict[str, Callable[[], Any]] = {
        "median-r1": lambda: sitk.Median(image, [1] * 3),
        "median-r2": lambda: sitk.Median(image, [2] * 3),
        "mean-r2": lambda: sitk.Mean(image, [2] * 3),
        "boxmean-r2": lambda: sitk.BoxMean(image, [2] * 3),
        "noise-r2": lambda: sitk.Noise(image, [2] * 3),
        "boxsigma-r2": lambda: sitk.BoxSigma(image, [2] * 3),
        "gaussian-s2": lambda: sitk.DiscreteGaussian(image, 4, useImageSpacing=False),
        "gaussian-s6": lambda: sitk.DiscreteGaussian(image, 36, useImageSpacing=False),
        "recursive-s2": lambda: sitk.SmoothingRecursiveGaussian(image, 2),
        "laplacian-s2": lambda: sitk.LaplacianRecursiveGaussian(image, 2),
        "gradient-s2": lambda: sitk.GradientMagnitudeRecursiveGaussian(image, 2),
        "convolution-k5": lambda: sitk.Convolution(image, kernel, normalize=True),
        "correlation-k5": lambda: sitk.NormalizedCorrelation(image, everywhere, kernel),
        "rank-r2": lambda: sitk.Rank(image, 0.5, [2] * 3),
        "dilate-ball2": lambda: sitk.GrayscaleDilate(image, [2] * 3),
    }
    binary_filters = {
        "binary-median-r2": lambda: sitk.BinaryMedian(labels, [2] * 3),
        "binary-dilate-ball2": lambda: sitk.BinaryDilate(labels, [2] * 3),
        "binary-open-ball2": lambda: sitk.BinaryMorphologicalOpening(labels, [2] * 3),
    }
    return filters | binary_filters if image.GetPixelID() == sitk.sitkInt16 else filters


def main(image_file: str, kernel_file: str, folder: str) -> None:
    for type_name, pixel in (("int16", sitk.sitkInt16), ("float32", sitk.sitkFloat32)):
        images = sitk.ReadImage(image_file, pixel), sitk.ReadImage(kernel_file, pixel)
        for name, run in trials(*images).items():
            times: list[float] = []
            while len(times) < 5 and sum(times) < 1:
                output = None
                start = time.process_time()
                output = run()
                times.append(time.process_time() - start)
            print(f"{name}-{type_name}\t{min(times)}")
            sitk.WriteImage(output, f"{folder}/{name}-{type_name}.mha")


if __name__ == "__main__":
    main(*sys.argv[1:])
