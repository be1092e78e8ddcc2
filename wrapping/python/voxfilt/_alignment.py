"""Lays a step's arguments along an image's axes, and along the core's x, y and z."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from . import _native
from ._arguments import Ints
from ._axes import Frame, along, in_xyz
from ._kinds.operand import host_voxels
from ._kinds.placement import check_mask_grid
from ._samples import Samples
from ._steps import Parameter, Step


def _axes_of(frame: Frame, step: Step, parameter: Parameter) -> Ints:
    """The image's axis along which each of a kernel's or a mask's lies."""
    name, owner = parameter.keyword, parameter.lies_on
    mask: Samples = step.get(parameter.name)
    if owner is None:
        return frame.axes_of_kernel(name, mask)
    if owner == "image":
        return frame.axes_of_mask(mask)
    under: Samples = step.get(owner)
    axes = frame.axes_of_kernel(owner, under)
    mask_axes = frame.axes_of_kernel(name, mask)
    if under.names and mask.is_x_first is None and len(mask_axes) == len(axes):
        # The owner's names may have turned it.
        mask_axes = mask.matched(name, axes, dict(zip(under.names, axes, strict=True)))
    if mask.sizes(mask_axes) != under.sizes(axes):
        raise ValueError(
            f"{name} has shape {mask.shape}, but the {owner} {under.shape}"
        )
    if mask.placement and under.placement:
        placement = under.placement.along(map(axes.index, mask_axes))
        check_mask_grid(name, mask.placement, f"the {owner}", placement)
    return mask_axes


def _taps_by_axis(frame: Frame, name: str, taps: Sequence[Samples]) -> dict[int, Any]:
    return frame.spread(name, tuple(each.array() for each in taps))


def filtered_axes(frame: Frame, step: Step) -> set[int]:
    for parameter, lengths in step.given("lengths"):
        # A length for each axis may say that colours are left alone.
        if isinstance(lengths, tuple):
            if not frame.spread(parameter.keyword, lengths).get(frame.colour_axis or 0):
                frame = frame._replace(colour_axis=None)
    axes: set[int] = set()
    for parameter, value in step.given():
        if parameter.kind == "numbers" and parameter.name == "order":
            # So that the core sees an order along an axis that has no sigma.
            orders = frame.spread(parameter.keyword, value).items()
            axes |= {axis for axis, order in orders if order and frame.shape[axis] > 1}
        if not parameter.sets_window:
            continue
        if parameter.kind == "lengths":
            axes |= frame.filtered_by(parameter.keyword, value)
        elif parameter.kind == "taps":
            taps = _taps_by_axis(frame, parameter.keyword, value)
            axes |= {axis for axis, each in taps.items() if each.tolist() != [1]}
        else:
            axes |= value.long_axes(_axes_of(frame, step, parameter))
    return axes


def axes_of_input(frame: Frame, step: Step, parameter: Parameter, shape: Ints) -> Ints:
    """The image's axis along which each of a mask's or a second image's lies. `shape` is that of the image which enters the step."""
    mask: Samples = step.get(parameter.name)
    if step.leaves_voxels_out():
        return frame.axes_of_region(
            parameter.noun, mask, shape, filtered_axes(frame, step)
        )
    axes = frame.axes_of_mask(mask)
    expected = tuple(shape[axis] for axis in axes)
    if mask.shape != expected:
        raise ValueError(f"the mask has shape {mask.shape}, but the image {expected}")
    return axes


def core_arguments(
    step: Step, frame: Frame, xyz: Ints, shape: Ints
) -> "_native._Arguments":
    """`shape` is that of the image which enters the step."""

    def for_core(parameter: Parameter, value: Any) -> object:
        name = parameter.keyword
        if parameter.kind == "lengths":
            lengths, units = frame.for_core(name, value, step.units)
            return along(xyz, lengths, 0.0), units
        if parameter.kind == "numbers":
            usual = float(parameter.default or 0)
            return along(xyz, frame.spread(name, value), usual), False
        if parameter.kind == "taps":
            taps = along(xyz, _taps_by_axis(frame, name, value), np.ones(1))
            return tuple(each.tobytes() for each in taps)
        if parameter.lies_on == "image":
            # It refuses another shape.
            axes_of_input(frame, step, parameter, shape)
        if parameter.kind == "image":
            return host_voxels(value.as_zyx(_axes_of(frame, step, parameter), xyz))
        if parameter.kind == "input":
            return value.type, in_xyz(xyz, shape, 1), (1, 1, 1)
        return value

    pairs = [(each.name, for_core(each, value)) for each, value in step.given()]
    return step.operation, tuple(pairs)
