"""Matches the caller's per-axis values to an array's axes, and those to the core's x, y and z."""

import re
from collections.abc import Hashable, Iterable, Mapping, Sequence
from itertools import combinations
from math import inf
from typing import NamedTuple, TypeVar

from ._arguments import PER_MILLIMETRE, Axes, Ints, Lengths, PerAxis, per_axis, whole
from ._kinds import Operand
from ._samples import Samples

Value = TypeVar("Value")

# The kernels are quick along x, so an axis shorter than this, such as RGB's, is not made x.
_NARROW = 8
_COLOUR_NAME = re.compile(
    r"c|ch|(band|chan|channel|colou?r)s?|rgba?|bgra?", re.IGNORECASE
)


def narrowness(size: int) -> int:
    """All that the choice of x, y and z takes from an axis's size."""
    return (size == 1) + (size < _NARROW)


class Frame(NamedTuple):
    """All that a plan depends on, of an image."""

    shape: Ints
    strides: Ints
    # The image's own in millimetres, and the caller's in the units of the lengths.
    own_spacing: tuple[float, ...] | None
    given_spacing: PerAxis | None
    image_axes: Ints | None
    spatial_axes: Ints | None
    chosen_axes: Ints | None
    is_x_first: bool | None
    names: tuple[Hashable, ...]
    # An axis that may hold a picture's colours, if the caller has not said.
    colour_axis: int | None

    @property
    def listed(self) -> Ints:
        """The array's axes that per-axis values are given for, in their order."""
        own = self.image_axes or tuple(range(len(self.shape)))
        if self.chosen_axes is None:
            return own[:3] if self.image_axes else own
        if any(not -len(own) <= axis < len(own) for axis in self.chosen_axes):
            raise ValueError(
                f"axes is {self.chosen_axes}, but the image has {len(own)} axes"
            )
        listed = tuple(own[axis] for axis in self.chosen_axes)
        if not listed or len(set(listed)) < len(listed):
            raise ValueError(f"axes is {self.chosen_axes}; name one or more, each once")
        return listed

    def _listed_for(self, count: int | None) -> Ints:
        """With an affine, an array's other axes are filtered only if they are given values."""
        spatial = self.spatial_axes
        if spatial and self.chosen_axes is None and count in (None, len(spatial)):
            return spatial
        return self.listed

    def _listed_in_words(self) -> str:
        if self.chosen_axes is not None:
            return f"axes is {self.chosen_axes}"
        return f"the image has {len(self.listed)} axes to filter"

    def spread(self, name: str, values: Value | tuple[Value, ...]) -> dict[int, Value]:
        if not isinstance(values, tuple):
            return dict.fromkeys(self._listed_for(None), values)
        listed = self._listed_for(len(values))
        if len(values) != len(listed):
            raise ValueError(
                f"{name} has {len(values)} values, but {self._listed_in_words()}"
            )
        return dict(zip(listed, values, strict=True))

    def filtered_by(self, name: str, lengths: PerAxis) -> set[int]:
        axes = {axis for axis, length in self.spread(name, lengths).items() if length}
        if self.colour_axis in axes and not isinstance(lengths, tuple):
            others = tuple(sorted(axes - {self.colour_axis}))
            raise ValueError(
                f"an array of shape {self.shape} may be a picture, whose colours one {name} would mix; "
                f"give axes={others} for a picture, or axes={self.listed} for a volume"
            )
        return axes

    def spacings(self) -> dict[int, float]:
        if self.given_spacing is None:
            return dict(enumerate(self.own_spacing or ()))
        return self.spread("spacing", self.given_spacing)

    def for_core(
        self, name: str, lengths: PerAxis, units: str | None
    ) -> tuple[dict[int, float], bool]:
        """The lengths by axis, and whether they are in the units of `spacings`, not in voxels."""
        spread = self.spread(name, lengths)
        if units not in PER_MILLIMETRE:
            return spread, False
        if self.given_spacing is not None:
            return spread, True
        if self.own_spacing is None:
            raise ValueError(f"units={units!r} needs the array's spacing=, in {units}")
        scale = PER_MILLIMETRE[units]
        return {axis: each / scale for axis, each in spread.items()}, True

    def check_spacing_is_used(self, units: Iterable[str | None]) -> None:
        """`units` are those of each filter that takes lengths."""
        if self.given_spacing is None:
            return
        named = set(units)
        physical = [each for each in PER_MILLIMETRE if each in named]
        if None in named and not physical:
            raise ValueError(
                "spacing= has no effect without units=; give units='mm', 'um' or 'nm' "
                "for both the lengths and the spacing, or 'voxels'"
            )
        if len(physical) > 1:
            raise ValueError(
                f"spacing= is in the units of the lengths, but the steps have {' and '.join(physical)}; use one"
            )

    def _is_x_first(self, samples: Samples) -> bool:
        """Beside an image, an array is in the order of that image's own."""
        own = self.is_x_first if samples.is_x_first is None else samples.is_x_first
        return bool(self.image_axes and own)

    def _axes_by_position(self, name: str, samples: Samples) -> Ints:
        shape = samples.shape
        listed = self._listed_for(len(shape))
        if self.image_axes and 0 < len(shape) <= len(listed):
            return listed[: len(shape)][:: 1 if self._is_x_first(samples) else -1]
        if len(shape) != len(listed):
            cure = (
                "; say with axes= which it lies along"
                if 0 < len(shape) < len(listed)
                else ""
            )
            raise ValueError(
                f"the {name} has shape {shape}, but {self._listed_in_words()}{cure}"
            )
        return listed

    def _named(self) -> dict[Hashable, int]:
        return {name: axis for axis, name in enumerate(self.names)}

    def axes_of_kernel(self, name: str, samples: Samples) -> Ints:
        """The image's axis along which each of the kernel's lies."""
        axes = self._axes_by_position(name, samples)
        return samples.matched(name, axes, self._named())

    def axes_of_mask(self, mask: Samples) -> Ints:
        """A mask lies on the image, whatever the order of axes=."""
        axes = self._axes_by_position("mask", mask)
        axes = tuple(sorted(axes, reverse=self._is_x_first(mask)))
        return mask.matched("mask", axes, self._named())

    def _axes_that_fit(
        self, mask: Samples, shape: Ints, filtered: set[int]
    ) -> list[Ints]:
        """Each way in which the mask can lie on an image of this shape. Names and x, y, z decide if they can."""
        needed = {axis for axis in filtered if shape[axis] > 1}

        def fits(axes: Ints) -> bool:
            sizes = mask.sizes(axes)
            repeats = len(axes) == len(shape)
            return needed <= sizes.keys() and all(
                size == shape[axis] or (repeats and size == 1 and axis not in needed)
                for axis, size in sizes.items()
            )

        by_name = tuple([self._named().get(each, -1) for each in mask.names])
        if by_name and min(by_name) >= 0 and fits(by_name):
            return [by_name]
        count, own = len(mask.shape), self.image_axes or ()
        order: Sequence[int] = range(len(shape))
        if self._is_x_first(mask):
            order = (*own, *order[len(own) :])
        found = list(filter(fits, combinations(order, count)))
        if mask.has_channels:
            return found if count == len(shape) else []
        if own and mask.is_x_first is not None:
            return [axes for axes in found if {*axes} == {*own[:count]}]
        for usual in (self.listed, own[:count], self.spatial_axes or ()):
            if chosen := [axes for axes in found if {*axes} == {*usual}]:
                return chosen
        return found

    def axes_of_region(
        self, name: str, mask: Samples, shape: Ints, filtered: set[int]
    ) -> Ints:
        """Of a mask or a second image that has the filtered axes of an image of this shape, and any of the others."""
        found = self._axes_that_fit(mask, shape, filtered)
        if len(found) == 1:
            return mask.matched(name, found[0], self._named())
        if self._is_x_first(mask):
            count = len(self.image_axes or ())
            shape = (*shape[:count][::-1], *shape[count:])
        if found:
            cause = "so it could lie along several sets of axes; give it all, with a size of 1 where it repeats"
        elif len(mask.shape) < len(shape):
            cause = f"and it needs the image's size along each of the {len(filtered)} axes that are filtered"
        else:
            cause = "so they lie on different grids"
        raise ValueError(
            f"the {name} has shape {mask.shape}, but the image {shape}, {cause}"
        )

    def _slowness(self, axis: int) -> float:
        """The stride of an axis of one voxel is arbitrary, so nothing may depend on it."""
        return (self.shape[axis] > 1 and abs(self.strides[axis])) or inf

    def _interleaved(self, filtered: set[int]) -> set[int]:
        """Channels or time points that lie between the voxels. Beside one filtered axis, long ones make better rows."""
        steps = [self._slowness(axis) for axis in filtered if self.shape[axis] > 1]
        limit, fastest = inf if len(steps) > 1 else _NARROW, min(steps, default=0)
        short = [axis for axis, size in enumerate(self.shape) if size < limit]
        return {axis for axis in short if self._slowness(axis) < fastest}

    def xyz(self, filtered: set[int], is_one_image: bool) -> Ints:
        """The array's axes that become x, y and z, or -1. Any others are a batch."""
        if len(filtered) > 3:
            raise ValueError(
                f"an image of shape {self.shape} would be filtered along {len(filtered)} axes, and the most is 3; "
                "say which with axes=, and the others are a batch"
            )
        ranked = sorted(
            reversed(range(len(self.shape))),
            key=lambda axis: (narrowness(self.shape[axis]), self._slowness(axis)),
        )
        left_out = filtered if is_one_image else filtered | self._interleaved(filtered)
        fillers = [axis for axis in ranked if axis not in left_out][: 3 - len(filtered)]
        taken = [axis for axis in ranked if axis in filtered or axis in fillers]
        return (*taken, -1, -1)[:3]

    def memory_order(self) -> Ints | None:
        axes = range(len(self.shape))
        order = sorted(axes, key=lambda axis: -self._slowness(axis))
        long_axes = [axis for axis in order if self.shape[axis] > 1]
        if long_axes == sorted(long_axes):
            return None
        is_fortran = long_axes == sorted(long_axes, reverse=True)
        return tuple(reversed(axes) if is_fortran else order)


def _colour_axis(image: Operand) -> int | None:
    for axis, name in enumerate(image.names):
        if image.shape[axis] in (3, 4) and _COLOUR_NAME.fullmatch(str(name)):
            return axis
    if len(image.shape) == 3 and not (image.image_axes or image.spatial_axes):
        for axis, counts in image.colour_axes.items():
            if image.shape[axis] in counts:
                return axis % 3
    return None


def _axis_number(image: Operand, axis: int | str) -> int:
    if not (isinstance(axis, str) and image.names):
        return whole("an axis", axis, -64)
    if axis not in image.names:
        raise ValueError(
            f"an axis is {axis!r}, but the image's dimensions are {image.names}"
        )
    return image.names.index(axis)


def frame_of(image: Operand, axes: Axes | None, spacing: Lengths | None) -> Frame:
    if not image.shape or 0 in image.shape:
        raise ValueError(
            f"the image has shape {image.shape}; it needs an axis, and a voxel along each"
        )
    if spacing is not None and image.image_axes:
        raise ValueError("spacing is for arrays; an image has its own")
    chosen = None
    if axes is not None:
        if isinstance(axes, str) or not isinstance(axes, Iterable):
            axes = [axes]
        chosen = tuple([_axis_number(image, each) for each in axes])
    return Frame(
        image.shape,
        image.strides,
        image.spacing,
        None if spacing is None else per_axis("spacing", spacing),
        image.image_axes,
        image.spatial_axes,
        chosen,
        image.is_x_first,
        image.names,
        _colour_axis(image) if chosen is None else None,
    )


def along(
    xyz: Sequence[int], values: Mapping[int, Value], otherwise: Value
) -> tuple[Value, ...]:
    return tuple(values.get(axis, otherwise) for axis in xyz)


def in_xyz(xyz: Sequence[int], values: Sequence[int], otherwise: int) -> Ints:
    """From the array's order."""
    return along(xyz, dict(enumerate(values)), otherwise)
