"""Images of the package itk."""

import sys
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .metadata import outdated_keys
from .operand import Operand, Result, host_span

_COMPONENTS = {
    "uint8": "UC",
    "int8": "SC",
    "uint16": "US",
    "int16": "SS",
    "uint32": "UI",
    "int32": "SI",
    "float32": "F",
    "float64": "D",
}


def _is_wrapped(template: Any, *arguments: object) -> bool:
    """`in` on a template recurses without end."""
    return arguments in list(template.keys())


class ItkImage(Operand):
    description = "an itk image"
    halves = ()
    is_x_first = False

    def __init__(self, value: Any, name: str) -> None:
        itk = self._itk = sys.modules["itk"]
        if itk.template(value)[0] not in (itk.Image, itk.VectorImage):
            raise TypeError(
                f"{name} is an {type(value).__name__}, and not an Image or a VectorImage"
            )
        if value.GetSource():
            value.UpdateOutputInformation()
            value.SetRequestedRegionToLargestPossibleRegion()
            value.Update()
        held, whole = value.GetBufferedRegion(), value.GetLargestPossibleRegion()
        if (
            held != whole
            or not held.GetNumberOfPixels()
            or not value.GetBufferPointer()
        ):
            raise ValueError(
                f"{name} is empty, or holds only a part of its voxels; allocate or update it"
            )
        self.value = value
        try:
            view = itk.array_view_from_image(value, update=False)
        except (RuntimeError, TypeError) as error:
            raise TypeError(
                f"{name} is an {type(value).__name__}, which itk cannot show as an array; cast it"
            ) from error
        self._view: NDArray[Any] = np.asarray(view)
        self.shape = self._view.shape
        self.strides = self._view.strides
        self.dtype = self._view.dtype
        self.image_axes = tuple(range(value.GetImageDimension()))[::-1]
        self.spacing = (*tuple(value.GetSpacing())[::-1], 1.0)[: len(self.shape)]

    def on_host(self) -> NDArray[Any]:
        return self._view

    def for_writing(self) -> NDArray[Any]:
        return self._view

    def finish_writing(self, like: Operand, result: Result) -> None:
        assert isinstance(like, ItkImage)
        like._describe(self.value, result)
        self.value.Modified()

    def _describe(self, image: Any, result: Result) -> None:
        source = self.value
        dimension = source.GetImageDimension()
        shift = result.origin[:dimension][::-1]
        region = self._itk.ImageRegion[dimension](result.shape[:dimension][::-1])
        region.SetIndex(source.GetBufferedRegion().GetIndex())
        image.SetRegions(region)
        image.SetSpacing(source.GetSpacing())
        image.SetDirection(source.GetDirection())
        image.SetOrigin(source.TransformIndexToPhysicalPoint(shift))
        image.SetMetaDataDictionary(source.GetMetaDataDictionary())
        dictionary = image.GetMetaDataDictionary()
        # Not every type of value can be read from Python, and only this one matters.
        known = dict.fromkeys(dictionary.GetKeys())
        if "intent_code" in known:
            known["intent_code"] = dictionary["intent_code"]
        for key in outdated_keys(known, result.changes):
            dictionary.Erase(key)

    def _first_wrapped(self, dtype: np.dtype[Any], components: int | None) -> Any:
        """A pixel of several components becomes a Vector if itk has that image, as most of its filters want."""
        itk = self._itk
        scalar = getattr(itk, _COMPONENTS[dtype.name])
        dimension = self.value.GetImageDimension()
        if components is None:
            template, pixel = itk.Image, scalar
        elif (
            itk.template(self.value)[0] is itk.Image
            and _is_wrapped(itk.Vector, scalar, components)
            and _is_wrapped(itk.Image, itk.Vector[scalar, components], dimension)
        ):
            template, pixel = itk.Image, itk.Vector[scalar, components]
        else:
            template, pixel = itk.VectorImage, scalar
        if not _is_wrapped(template, pixel, dimension):
            raise TypeError(
                f"this itk has no {dimension}D image of {dtype}; give another output_type"
            )
        return template[pixel, dimension]

    def _allocate(
        self, image_class: Any, result: Result, components: int | None
    ) -> Any:
        image = image_class.New()
        self._describe(image, result)
        image.SetNumberOfComponentsPerPixel(components or 1)
        image.Allocate()
        return image

    def new(self, result: Result) -> Operand:
        source = self.value
        is_scalar = len(self.shape) == source.GetImageDimension()
        components = None if is_scalar else self.shape[-1]
        image_class = (
            type(source)
            if result.dtype == self.dtype
            else self._first_wrapped(result.dtype, components)
        )
        return ItkImage(self._allocate(image_class, result, components), "")

    def span(self) -> tuple[int, int]:
        return host_span(self._view)

    def may_be_mapped(self) -> bool:
        """It may be a view of an array."""
        return True

    def steps(self) -> NDArray[np.float64]:
        direction = np.array(
            self._itk.array_from_matrix(self.value.GetDirection()), np.float64
        )
        return direction * np.array(tuple(self.value.GetSpacing()), np.float64)

    def corner(self) -> tuple[float, ...]:
        first = self.value.GetBufferedRegion().GetIndex()
        return tuple(self.value.TransformIndexToPhysicalPoint(first))

    def vectors(self, dtype: np.dtype[Any]) -> Operand:
        dimension = len(self.shape)
        grid = Result(self.shape, dtype, (0,) * dimension)
        image = self._allocate(self._first_wrapped(dtype, dimension), grid, dimension)
        image.SetMetaDataDictionary(self._itk.MetaDataDictionary())
        return ItkImage(image, "")
