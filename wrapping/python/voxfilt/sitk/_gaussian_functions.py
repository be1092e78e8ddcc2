"""SimpleITK's functions for the recursive Gaussian and for derivatives, with its names and defaults."""

from collections.abc import Sequence

from SimpleITK import Image
from SimpleITK import RecursiveGaussianImageFilter as _Stock

from . import _gaussian_classes as _classes
from ._filter import run

__all__ = [
    "GradientMagnitude",
    "GradientMagnitudeRecursiveGaussian",
    "GradientRecursiveGaussian",
    "Laplacian",
    "LaplacianRecursiveGaussian",
    "RecursiveGaussian",
    "SmoothingRecursiveGaussian",
]


def SmoothingRecursiveGaussian(
    image1: Image,
    sigma: Sequence[float] | float = (1.0, 1.0, 1.0),
    normalizeAcrossScale: bool = False,
) -> Image:
    """See `SmoothingRecursiveGaussianImageFilter`."""
    return run(
        _classes.SmoothingRecursiveGaussianImageFilter,
        image1,
        Sigma=sigma,
        NormalizeAcrossScale=normalizeAcrossScale,
    )


def RecursiveGaussian(
    image1: Image,
    sigma: float = 1.0,
    normalizeAcrossScale: bool = False,
    order: int = _Stock.ZeroOrder,
    direction: int = 0,
) -> Image:
    """See `RecursiveGaussianImageFilter`."""
    return run(
        _classes.RecursiveGaussianImageFilter,
        image1,
        Sigma=sigma,
        NormalizeAcrossScale=normalizeAcrossScale,
        Order=order,
        Direction=direction,
    )


def LaplacianRecursiveGaussian(
    image1: Image, sigma: float = 1.0, normalizeAcrossScale: bool = False
) -> Image:
    """See `LaplacianRecursiveGaussianImageFilter`."""
    return run(
        _classes.LaplacianRecursiveGaussianImageFilter,
        image1,
        Sigma=sigma,
        NormalizeAcrossScale=normalizeAcrossScale,
    )


def GradientMagnitudeRecursiveGaussian(
    image1: Image, sigma: float = 1.0, normalizeAcrossScale: bool = False
) -> Image:
    """See `GradientMagnitudeRecursiveGaussianImageFilter`."""
    return run(
        _classes.GradientMagnitudeRecursiveGaussianImageFilter,
        image1,
        Sigma=sigma,
        NormalizeAcrossScale=normalizeAcrossScale,
    )


def GradientRecursiveGaussian(
    image1: Image,
    sigma: float = 1.0,
    normalizeAcrossScale: bool = False,
    useImageDirection: bool = False,
) -> Image:
    """See `GradientRecursiveGaussianImageFilter`."""
    return run(
        _classes.GradientRecursiveGaussianImageFilter,
        image1,
        Sigma=sigma,
        NormalizeAcrossScale=normalizeAcrossScale,
        UseImageDirection=useImageDirection,
    )


def GradientMagnitude(image1: Image, useImageSpacing: bool = True) -> Image:
    """See `GradientMagnitudeImageFilter`."""
    return run(
        _classes.GradientMagnitudeImageFilter, image1, UseImageSpacing=useImageSpacing
    )


def Laplacian(image1: Image, useImageSpacing: bool = True) -> Image:
    """See `LaplacianImageFilter`."""
    return run(_classes.LaplacianImageFilter, image1, UseImageSpacing=useImageSpacing)
