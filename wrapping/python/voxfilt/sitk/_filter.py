"""Runs a filter in the core where it can, and otherwise leaves it to SimpleITK."""

import os
from collections.abc import Sequence
from types import SimpleNamespace
from typing import Any, ClassVar, TypeAlias, TypeVar

import numpy as np
import SimpleITK
from numpy.typing import NDArray
from SimpleITK import Image

from .. import _machine, _native
from .._arguments import DTYPES, Backend, choice
from .._kinds.sitk_allocation import allocate
from .._kinds.sitk_image import SitkImage, pixel_name
from ._commands import Commands
from ._jobs import Job, Request, job_for

Value = TypeVar("Value")
Array: TypeAlias = NDArray[Any]

_TYPES = [t for t in DTYPES.values() if hasattr(SimpleITK, f"sitk{pixel_name(t)}")]
_SCALARS = {getattr(SimpleITK, f"sitk{pixel_name(t)}"): t for t in _TYPES}
_VECTORS = {getattr(SimpleITK, f"sitkVector{pixel_name(t)}"): t for t in _TYPES}
_COMPONENTS = _SCALARS | _VECTORS
_SCALAR_IDS = {dtype: pixel for pixel, dtype in _SCALARS.items()}
_VECTOR_IDS = {dtype: pixel for pixel, dtype in _VECTORS.items()}

# The run of a smaller image is over before another thread could follow or abort it.
_FEWEST_PIXELS_TO_FOLLOW = 1 << 17


def component_type(image: Image) -> np.dtype[Any]:
    return _COMPONENTS[image.GetPixelID()]


def voxels(image: Image) -> Array:
    """Valid while the image lives."""
    if not image.IsUnique():
        return SitkImage(image, "an input").on_host()
    view: Array = SimpleITK.GetArrayViewFromImage(image)
    return view


def writable(view: Array) -> Array:
    """For the voxels of an image that shares them with no other."""
    interface = view.__array_interface__
    interface["data"] = interface["data"][0], False
    return np.asarray(SimpleNamespace(__array_interface__=interface, owner=view))


def run(filter_class: Any, *images: Image, **settings: object) -> Image:
    image_filter = filter_class()
    for name, value in settings.items():
        getattr(image_filter, f"Set{name}")(value)
    return image_filter.Execute(*images)


def for_each_axis(name: str, values: Sequence[Value], image: Image) -> Sequence[Value]:
    """SimpleITK ignores any further values."""
    count = image.GetDimension()
    if len(values) < count:
        raise ValueError(f"{name} has {len(values)} values for {count} axes")
    return values[:count]


def check_mask(mask: Image, image: Image) -> None:
    """With stock's tolerances, so that stock is left to refuse it."""
    if mask.GetSize() != image.GetSize():
        raise ValueError("a mask and its image differ in size")
    settings = SimpleITK.ProcessObject
    length = settings.GetGlobalDefaultCoordinateTolerance() * image.GetSpacing()[0]
    cosine = settings.GetGlobalDefaultDirectionTolerance()
    for fact, within in [
        ("Origin", length),
        ("Spacing", length),
        ("Direction", cosine),
    ]:
        own, expected = getattr(mask, f"Get{fact}")(), getattr(image, f"Get{fact}")()
        if own != expected and not np.allclose(own, expected, 0, within):
            raise ValueError(f"a mask and its image differ in {fact.lower()}")


class Filter(Commands):
    """Comes before a stock class, which keeps the settings and checks them."""

    # What the stock class takes. It is left to refuse the rest in its own words.
    _takes_vectors: ClassVar[bool] = False
    _most_axes: ClassVar[int] = 3

    _backend: Backend | None = None

    def SetBackend(self, backend: Backend | None) -> None:
        """One of "auto", "cpu" and "cuda". None, the default, follows VOXFILT_BACKEND."""
        if backend is not None:
            choice("backend", backend, _native.BACKENDS)
        self._backend = backend

    def GetBackend(self) -> Backend | None:
        """What `SetBackend` was given. `voxfilt.last_report` tells what ran."""
        return self._backend

    def _request(self, images: Sequence[Image]) -> Request:
        """Raises ValueError for what the core cannot express."""
        raise NotImplementedError

    def _jobs(self, images: Sequence[Image]) -> list[Job]:
        return [job_for(self._request(images), images[0])]

    def _new(self, like: Image, dtype: np.dtype[Any], components: int | None) -> Image:
        """On the same grid, with its pixels not yet set. No components make a scalar image."""
        pixel = (_VECTOR_IDS if components else _SCALAR_IDS)[dtype]
        layout = like.GetSize(), pixel, components or 1, dtype.itemsize
        image = allocate(like, *layout, self._threads())
        image.CopyInformation(like)
        return image

    def _result(self, jobs: Sequence[Job], image: Image, source: Array) -> Image:
        """With its geometry, but its pixels not yet set."""
        made = jobs[0].plan.result
        if made.shape == source.shape and not any(made.origin):
            is_vector = image.GetPixelID() in _VECTORS
            components = image.GetNumberOfComponentsPerPixel() if is_vector else None
            return self._new(image, made.dtype, components)
        like = SitkImage(image, "the image")
        like.hands_on_metadata, like.threads = False, self._threads()
        return like.new(made).value

    def _fill(self, jobs: Sequence[Job], source: Array, values: Array) -> None:
        (job,) = jobs
        job.run(source, values, self._watch(source))

    def _finish(self, result: Image, values: Array, images: Sequence[Image]) -> None:
        """`values` are the result's."""

    def _execute(self, *images: Image) -> Image:
        for each in images:
            if not isinstance(each, Image):
                return super().Execute(*images)
        try:
            self._check(images)
            jobs = self._jobs(images)
        except ValueError as error:
            reason = str(error)
        else:

            def work() -> Image:
                source = voxels(images[0])
                result = self._result(jobs, images[0], source)
                values = voxels(result)
                self._fill(jobs, source, values)
                self._finish(result, values, images)
                return result

            return self._announced(work)
        return self._execute_stock(images, reason)

    def _threads(self) -> int:
        threads: int = self.GetNumberOfThreads()
        return max(min(threads, self.GetNumberOfWorkUnits() or threads), 1)

    def _watch(self, source: Array, part: int = 0, parts: int = 1) -> "_native._Watch":
        """For one of so many equal parts of the work."""

        def advance(fraction: float) -> None:
            self._advance((part + fraction) / parts)

        tells = self._commands or source.size >= _FEWEST_PIXELS_TO_FOLLOW
        progress = advance if tells else None
        return _machine.watch(self._backend, self._threads(), 0, progress)

    def _check(self, images: Sequence[Image]) -> None:
        image = images[0]
        pixel, count = image.GetPixelID(), image.GetDimension()
        if pixel not in (_COMPONENTS if self._takes_vectors else _SCALARS):
            raise ValueError(f"the pixel type is {image.GetPixelIDTypeAsString()}")
        if count > self._most_axes:
            raise ValueError(f"the image has {count} axes")
        for other in images[1:]:
            if (other.GetPixelID(), other.GetDimension()) != (pixel, count):
                raise ValueError("the inputs differ in pixel type or dimension")

    def _execute_stock(self, images: Sequence[Image], reason: str) -> Image:
        if (self._backend or os.environ.get("VOXFILT_BACKEND", "")).lower() == "cuda":
            raise _native.UnavailableError(
                f"{self.GetName()} cannot run on cuda: {reason}. With the back end auto, SimpleITK's own code is tried"
            )
        self._progress = None
        result = super().Execute(*images)
        report = _machine.Report(
            "stock", f"stock: {reason}", None, self._threads(), 0, 0, 0, 0, 0
        )
        _machine.record((*report, 0))
        return result
