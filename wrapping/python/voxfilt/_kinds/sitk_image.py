"""SimpleITK images."""

import sys
from types import SimpleNamespace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .metadata import still_true
from .operand import Operand, Result
from .sitk_allocation import allocate
from .sitk_text import metadata_of


def pixel_name(dtype: np.dtype[Any]) -> str:
    return dtype.name.capitalize().replace("Uint", "UInt")


class SitkImage(Operand):
    description = "a SimpleITK image"
    halves = ()
    is_x_first = False
    hands_on_metadata = True

    def __init__(self, value: Any, name: str) -> None:
        self._sitk = sys.modules["SimpleITK"]
        pixel = value.GetPixelIDTypeAsString()
        if pixel.startswith("label"):
            raise TypeError(f"{name} is a label map; convert it with LabelMapToLabel")
        if value.GetNumberOfPixels() == 0:
            raise ValueError(f"{name} is empty: its size is {value.GetSize()}")
        self.value = value
        self._is_vector = pixel.startswith("vector")
        # Before 2.6, a view of a shared image copies it, and in 2.3 that drops its metadata.
        self._view = self._array(value if value.IsUnique() else self._sitk.Image(value))
        self.shape = self._view.shape
        self.strides = self._view.strides
        self.dtype = self._view.dtype
        dimension = value.GetDimension()
        self.image_axes = tuple(range(dimension))[::-1]
        self.spacing = (*value.GetSpacing()[::-1], 1.0)[: len(self.shape)]

    def _array(self, image: Any, read_only: bool = True) -> NDArray[Any]:
        """Unlike SimpleITK's own view before 2.6, it keeps the image alive."""
        interface = self._sitk.GetArrayViewFromImage(image).__array_interface__
        interface["data"] = (interface["data"][0], read_only)
        return np.asarray(SimpleNamespace(__array_interface__=interface, owner=image))

    def on_host(self) -> NDArray[Any]:
        return self._view

    def for_writing(self) -> NDArray[Any]:
        # Copies of an Image share its buffer until one of them is written.
        self.value.MakeUnique()
        return self._array(self.value, read_only=False)

    def finish_writing(self, like: Operand, result: Result) -> None:
        assert isinstance(like, SitkImage)
        like._place(self.value, result.origin)
        for key in self.value.GetMetaDataKeys():
            self.value.EraseMetaData(key)
        like._label(self.value, result)

    def _place(self, image: Any, origin: tuple[int, ...]) -> None:
        source = self.value
        index = origin[: source.GetDimension()][::-1]
        image.SetSpacing(source.GetSpacing())
        image.SetDirection(source.GetDirection())
        image.SetOrigin(
            source.TransformIndexToPhysicalPoint(index)
            if any(index)
            else source.GetOrigin()
        )

    def _label(self, image: Any, result: Result) -> None:
        for key, text in still_true(metadata_of(self.value), result.changes).items():
            image.SetMetaData(key, text)

    def _blank(
        self, size: tuple[int, ...], dtype: np.dtype[Any], components: int | None
    ) -> Any:
        prefix = "sitk" if components is None else "sitkVector"
        pixel = getattr(self._sitk, prefix + pixel_name(dtype))
        return allocate(
            self.value, size, pixel, components or 1, dtype.itemsize, self.threads
        )

    def new(self, result: Result) -> Operand:
        size = result.shape[: self.value.GetDimension()][::-1]
        components = (
            self.value.GetNumberOfComponentsPerPixel() if self._is_vector else None
        )
        image = self._blank(size, result.dtype, components)
        self._place(image, result.origin)
        if self.hands_on_metadata:
            self._label(image, result)
        return SitkImage(image, "")

    def span(self) -> tuple[int, int]:
        """An Image overlaps only itself, as it gets a buffer of its own before it is written."""
        return id(self.value), id(self.value) + 1

    def steps(self) -> NDArray[np.float64]:
        spacing = np.array(self.value.GetSpacing(), np.float64)
        direction = np.array(self.value.GetDirection(), np.float64)
        return direction.reshape(len(spacing), -1) * spacing

    def corner(self) -> tuple[float, ...]:
        return tuple(self.value.GetOrigin())

    def vectors(self, dtype: np.dtype[Any]) -> Operand:
        image = self._blank(self.value.GetSize(), dtype, self.value.GetDimension())
        image.CopyInformation(self.value)
        return SitkImage(image, "")
