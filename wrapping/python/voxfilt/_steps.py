"""The operations, with their arguments checked, and how each becomes a plan."""

from collections.abc import Iterable, Sequence
from functools import reduce
from math import isclose, prod
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import DTypeLike

from . import _native
from ._arguments import (
    IN_VOXELS,
    Lengths,
    PerAxis,
    choice,
    number,
    per_axis,
    type_code,
    units_of,
    whole,
)
from ._axes import Frame, along
from ._kinds.metadata import Change
from ._kinds.placement import Placement, check_mask_grid
from ._samples import Samples, numbers_of, samples_of

_POPULATION_FORMS = {1: 0, 0: 1}
_GAUSSIAN_FORMS = {"sampled": 0, "itk": 1}
_WHOLE_KERNEL_METHODS = (_native.METHODS["direct"], _native.METHODS["fft"])
_BLEND = Change.VOXELS | Change.LABELS
_SPREAD = _BLEND | Change.SCALE
_NEW_QUANTITY = _SPREAD | Change.UNITS
_CHANGES = {
    "median": (Change.VOXELS,),
    "mean": (_BLEND,),
    "gaussian": (_BLEND,),
    "std": (_SPREAD,),
    "local_stats": (_BLEND, _SPREAD),
    "ncc": (_NEW_QUANTITY,),
}


class Common(NamedTuple):
    boundary: int
    value: float
    output_type: int


def common(
    boundary: str | None, value: float, output_type: DTypeLike | None, usual: str = ""
) -> Common:
    read = Common(
        0 if boundary is None else choice("boundary", boundary, _native.BOUNDARIES),
        number("value", value),
        0 if output_type is None else type_code("output_type", output_type),
    )
    if read.value != 0 and (boundary or usual) != "constant":
        raise ValueError("value is only for boundary='constant'")
    return read


class Site(NamedTuple):
    """Where a step is planned."""

    frame: Frame
    xyz: tuple[int, ...]
    subject: "_native._Subject"

    def lengths(
        self, name: str, values: PerAxis, units: str | None
    ) -> "_native._Lengths":
        lengths, code = self.frame.for_core(name, values, units)
        return along(self.xyz, lengths, 0.0), code

    def radius(self, values: PerAxis, units: str | None) -> "_native._Lengths":
        lengths = self.lengths("radius", values, units)
        if isinstance(values, float) and lengths[1] == IN_VOXELS and values % 1:
            raise ValueError(f"radius is {values:g}; in voxels it is a whole number")
        return lengths

    def kernel(self, name: str, samples: Samples) -> object:
        return samples.as_zyx(self.frame.axes_of_kernel(name, samples), self.xyz)


class Box(NamedTuple):
    operation: str
    common: Common
    radius: PerAxis
    units: str | None
    population: int

    def filtered_axes(self, frame: Frame) -> set[int]:
        return frame.filtered_by("radius", self.radius)

    def plan(self, site: Site) -> "_native._Handle":
        boundary, value, _ = self.common
        radius = site.radius(self.radius, self.units)
        if self.operation == "median":
            return _native.plan_median(site.subject, boundary, value, radius)
        mean, std = self.operation != "std", self.operation != "mean"
        return _native.plan_stats(
            site.subject, boundary, value, radius, self.population, mean, std
        )


def box(
    operation: str, shared: Common, radius: Lengths, units: str | None, ddof: int = 1
) -> Box:
    return Box(
        operation,
        shared,
        per_axis("radius", radius),
        units_of(units),
        choice("ddof", ddof, _POPULATION_FORMS),
    )


class Gaussian(NamedTuple):
    operation: str
    common: Common
    sigma: PerAxis
    units: str | None
    form: int
    truncate: float
    radius: PerAxis | None
    max_error: PerAxis
    max_kernel_width: int

    def filtered_axes(self, frame: Frame) -> set[int]:
        radius = self.radius
        if isinstance(radius, tuple) and frame.colour_axis not in frame.filtered_by(
            "radius", radius
        ):
            frame = frame._replace(colour_axis=None)
        return frame.filtered_by("sigma", self.sigma)

    def plan(self, site: Site) -> "_native._Handle":
        return _native.plan_gaussian(
            site.subject,
            self.common.boundary,
            self.common.value,
            site.lengths("sigma", self.sigma, self.units),
            self.form,
            self.truncate,
            site.lengths("max_error", self.max_error, None)[0],
            self.max_kernel_width,
            None if self.radius is None else site.radius(self.radius, self.units),
        )


def gaussian(
    shared: Common,
    sigma: Lengths,
    units: str | None,
    form: str,
    truncate: float | None,
    radius: Lengths | None,
    max_error: Lengths | None,
    max_kernel_width: int | None,
) -> Gaussian:
    step = Gaussian(
        "gaussian",
        shared,
        per_axis("sigma", sigma),
        units_of(units),
        choice("form", form, _GAUSSIAN_FORMS),
        0.0 if truncate is None else number("truncate", truncate),
        None if radius is None else per_axis("radius", radius),
        0.0 if max_error is None else per_axis("max_error", max_error),
        0
        if max_kernel_width is None
        else whole("max_kernel_width", max_kernel_width, 1),
    )
    if truncate is not None and (form != "sampled" or radius is not None):
        raise ValueError("truncate is only for form='sampled', and not with radius")
    if truncate is not None and not step.truncate > 0:
        raise ValueError(f"truncate is {truncate!r}; it must be above 0")
    if (max_error is not None or max_kernel_width is not None) and (
        form != "itk" or radius is not None
    ):
        raise ValueError(
            "max_error and max_kernel_width are only for form='itk', and not with radius"
        )
    if max_error is not None and not np.all(np.greater(step.max_error, 0)):
        raise ValueError(f"max_error is {max_error!r}; it must be above 0")
    return step


class Convolution(NamedTuple):
    operation: str
    common: Common
    # A kernel, or a vector of taps for each axis.
    samples: tuple[Samples, ...]
    shape: int
    method: int
    normalize: bool

    def filtered_axes(self, frame: Frame) -> set[int]:
        if self.operation == "convolve":
            (kernel,) = self.samples
            return kernel.long_axes(frame.axes_of_kernel("kernel", kernel))
        return {
            axis for axis, taps in self._taps(frame).items() if taps.tolist() != [1]
        }

    def _taps(self, frame: Frame) -> dict[int, Any]:
        return frame.spread("taps", tuple(each.array() for each in self.samples))

    def plan(self, site: Site) -> "_native._Handle":
        boundary, value, _ = self.common
        if self.operation == "convolve":
            kernel = site.kernel("kernel", self.samples[0])
        else:
            x, y, z = along(site.xyz, self._taps(site.frame), np.ones(1))
            if self.method not in _WHOLE_KERNEL_METHODS:
                return _native.plan_separable(
                    site.subject,
                    boundary,
                    value,
                    x.tobytes(),
                    y.tobytes(),
                    z.tobytes(),
                    self.shape,
                    self.normalize,
                )
            if x.size * y.size * z.size > _native.MAX_KERNEL_VOXELS:
                raise ValueError(
                    f"the taps make a kernel of over {_native.MAX_KERNEL_VOXELS} voxels; leave the method to 'auto'"
                )
            kernel = reduce(np.multiply.outer, (z, y, x))
        return _native.plan_convolve(
            site.subject,
            boundary,
            value,
            kernel,
            self.shape,
            self.method,
            self.normalize,
        )


def _vector(taps: Any) -> Samples:
    vector = numbers_of("a vector of taps", [1] if taps is None else taps)
    if vector.ndim != 1:
        raise ValueError(
            f"taps needs a vector, or None, for each axis, but one has shape {vector.shape}"
        )
    return samples_of("a vector of taps", vector.astype(np.float64))


def convolution(
    shared: Common,
    kernel: Any,
    taps: Iterable[Any] | None,
    shape: str,
    method: str,
    normalize: bool,
) -> Convolution:
    if (kernel is None) == (taps is None):
        raise TypeError("give either a kernel or taps")
    if taps is not None and not isinstance(taps, Iterable):
        raise TypeError(f"taps is {taps!r}; give a vector, or None, for each axis")
    return Convolution(
        "convolve" if taps is None else "separable",
        shared,
        (samples_of("the kernel", kernel),)
        if taps is None
        else tuple(map(_vector, taps)),
        choice("shape", shape, _native.SHAPES),
        choice("method", method, _native.METHODS),
        bool(normalize),
    )


class Correlation(NamedTuple):
    operation: str
    common: Common
    template: Samples
    mask: Samples | None
    template_mask: Samples | None
    shape: int
    method: int
    min_overlap: float
    min_overlap_voxels: int

    def filtered_axes(self, frame: Frame) -> set[int]:
        template, mask = self.template, self.mask
        filtered = template.long_axes(frame.axes_of_kernel("template", template))
        if mask:
            filtered |= mask.long_axes(frame.axes_of_mask(mask))
        return filtered

    def _mask(self, site: Site) -> object:
        """It serves every image of a batch."""
        if not self.mask:
            return None
        extent = site.subject[1][1]
        axes = site.frame.axes_of_mask(self.mask)
        sizes = self.mask.sizes(axes)
        image = {
            **dict(enumerate(site.frame.shape)),
            **dict(zip(site.xyz, extent, strict=True)),
        }
        if any(size != image[axis] for axis, size in sizes.items()):
            raise ValueError(
                f"the mask has shape {self.mask.shape}, but the image {tuple(image[axis] for axis in sizes)}"
            )
        return np.broadcast_to(self.mask.as_zyx(axes, site.xyz), extent[::-1])

    def check_mask(self, frame: Frame, image: Placement) -> None:
        if self.mask and self.mask.placement:
            under = image.along(frame.axes_of_mask(self.mask))
            check_mask_grid("the mask", self.mask.placement, "the image", under)

    def _template_mask(self, site: Site) -> object:
        template, mask = self.template, self.template_mask
        if not mask:
            return None
        axes = site.frame.axes_of_kernel("template", template)
        mask_axes = site.frame.axes_of_kernel("template_mask", mask)
        if template.names and mask.is_x_first is None and len(mask_axes) == len(axes):
            # It lies on the template, whose names may have turned it.
            named = dict(zip(template.names, axes, strict=True))
            mask_axes = mask.matched("template_mask", axes, named)
        if mask.sizes(mask_axes) != template.sizes(axes):
            raise ValueError(
                f"template_mask has shape {mask.shape}, but the template {template.shape}"
            )
        if mask.placement and template.placement:
            under = template.placement.along(map(axes.index, mask_axes))
            check_mask_grid("template_mask", mask.placement, "the template", under)
        return mask.as_zyx(mask_axes, site.xyz)

    def plan(self, site: Site) -> "_native._Handle":
        return _native.plan_ncc(
            site.subject,
            self.common.boundary,
            self.common.value,
            site.kernel("template", self.template),
            self._mask(site),
            self._template_mask(site),
            self.shape,
            self.method,
            self.min_overlap,
            self.min_overlap_voxels,
        )


def correlation(
    shared: Common,
    template: Any,
    shape: str,
    method: str,
    mask: Any,
    template_mask: Any,
    min_overlap: float,
    min_overlap_voxels: int,
) -> Correlation:
    step = Correlation(
        "ncc",
        shared,
        samples_of("the template", template),
        None if mask is None else samples_of("the mask", mask, True),
        None
        if template_mask is None
        else samples_of("template_mask", template_mask, True),
        choice("shape", shape, _native.SHAPES),
        choice("method", method, _native.METHODS),
        number("min_overlap", min_overlap),
        whole("min_overlap_voxels", min_overlap_voxels, 0, 2**63 - 1),
    )
    is_masked = (
        step.mask or step.template_mask or step.min_overlap or step.min_overlap_voxels
    )
    if is_masked and shared.value != 0:
        raise ValueError(
            "value is only for boundary='constant', and not with a mask or a least overlap"
        )
    return step


Step: TypeAlias = Box | Gaussian | Convolution | Correlation


def changes_of(step: Step) -> Sequence[Change]:
    """What it does to the values, for each output."""
    if not isinstance(step, Convolution):
        return _CHANGES[step.operation]
    gain = prod(float(each.array().sum(dtype=np.float64)) for each in step.samples)
    is_blend = step.normalize or isclose(gain, 1, rel_tol=1e-6)
    return (_BLEND if is_blend else _NEW_QUANTITY,)


def sample_bytes(step: Step) -> int:
    if isinstance(step, Convolution):
        return sum([len(each.data) for each in step.samples])
    if isinstance(step, Correlation):
        return sum(
            [
                len(each.data)
                for each in (step.template, step.mask, step.template_mask)
                if each
            ]
        )
    return 0
