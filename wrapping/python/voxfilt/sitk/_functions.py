"""SimpleITK's functions, with its names and defaults. Each sets up its class, and runs it."""

from collections.abc import Sequence

from SimpleITK import ConvolutionImageFilter as _Stock
from SimpleITK import Image

from . import _classes
from ._filter import run

__all__ = [
    "BoxMean",
    "BoxSigma",
    "Convolution",
    "DiscreteGaussian",
    "FFTConvolution",
    "FFTNormalizedCorrelation",
    "MaskedFFTNormalizedCorrelation",
    "Mean",
    "Median",
    "Noise",
    "NormalizedCorrelation",
]


def Median(image1: Image, radius: Sequence[int] | int = (1, 1, 1)) -> Image:
    """See `MedianImageFilter`."""
    return run(_classes.MedianImageFilter, image1, Radius=radius)


def Mean(image1: Image, radius: Sequence[int] | int = (1, 1, 1)) -> Image:
    """See `MeanImageFilter`."""
    return run(_classes.MeanImageFilter, image1, Radius=radius)


def Noise(image1: Image, radius: Sequence[int] | int = (1, 1, 1)) -> Image:
    """See `NoiseImageFilter`."""
    return run(_classes.NoiseImageFilter, image1, Radius=radius)


def BoxMean(image1: Image, radius: Sequence[int] | int = (1, 1, 1)) -> Image:
    """See `BoxMeanImageFilter`."""
    return run(_classes.BoxMeanImageFilter, image1, Radius=radius)


def BoxSigma(image1: Image, radius: Sequence[int] | int = (1, 1, 1)) -> Image:
    """See `BoxSigmaImageFilter`."""
    return run(_classes.BoxSigmaImageFilter, image1, Radius=radius)


def DiscreteGaussian(
    image1: Image,
    variance: Sequence[float] | float = (1.0, 1.0, 1.0),
    maximumKernelWidth: int = 32,
    maximumError: Sequence[float] | float = 0.01,
    useImageSpacing: bool = True,
) -> Image:
    """See `DiscreteGaussianImageFilter`."""
    return run(
        _classes.DiscreteGaussianImageFilter,
        image1,
        Variance=variance,
        MaximumKernelWidth=maximumKernelWidth,
        MaximumError=maximumError,
        UseImageSpacing=useImageSpacing,
    )


def Convolution(
    image: Image,
    kernelImage: Image,
    normalize: bool = False,
    boundaryCondition: int = _Stock.ZERO_FLUX_NEUMANN_PAD,
    outputRegionMode: int = _Stock.SAME,
) -> Image:
    """See `ConvolutionImageFilter`."""
    return run(
        _classes.ConvolutionImageFilter,
        image,
        kernelImage,
        Normalize=normalize,
        BoundaryCondition=boundaryCondition,
        OutputRegionMode=outputRegionMode,
    )


def FFTConvolution(
    image: Image,
    kernelImage: Image,
    normalize: bool = False,
    boundaryCondition: int = _Stock.ZERO_FLUX_NEUMANN_PAD,
    outputRegionMode: int = _Stock.SAME,
) -> Image:
    """See `FFTConvolutionImageFilter`."""
    return run(
        _classes.FFTConvolutionImageFilter,
        image,
        kernelImage,
        Normalize=normalize,
        BoundaryCondition=boundaryCondition,
        OutputRegionMode=outputRegionMode,
    )


def NormalizedCorrelation(
    image: Image, maskImage: Image, templateImage: Image
) -> Image:
    """See `NormalizedCorrelationImageFilter`."""
    return run(
        _classes.NormalizedCorrelationImageFilter, image, maskImage, templateImage
    )


def FFTNormalizedCorrelation(
    fixedImage: Image,
    movingImage: Image,
    requiredNumberOfOverlappingPixels: int = 0,
    requiredFractionOfOverlappingPixels: float = 0.0,
) -> Image:
    """See `FFTNormalizedCorrelationImageFilter`."""
    return run(
        _classes.FFTNormalizedCorrelationImageFilter,
        fixedImage,
        movingImage,
        RequiredNumberOfOverlappingPixels=requiredNumberOfOverlappingPixels,
        RequiredFractionOfOverlappingPixels=requiredFractionOfOverlappingPixels,
    )


def MaskedFFTNormalizedCorrelation(
    fixedImage: Image,
    movingImage: Image,
    fixedImageMask: Image,
    movingImageMask: Image,
    requiredNumberOfOverlappingPixels: int = 0,
    requiredFractionOfOverlappingPixels: float = 0.0,
) -> Image:
    """See `MaskedFFTNormalizedCorrelationImageFilter`."""
    return run(
        _classes.MaskedFFTNormalizedCorrelationImageFilter,
        fixedImage,
        movingImage,
        fixedImageMask,
        movingImageMask,
        RequiredNumberOfOverlappingPixels=requiredNumberOfOverlappingPixels,
        RequiredFractionOfOverlappingPixels=requiredFractionOfOverlappingPixels,
    )
