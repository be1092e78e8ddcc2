"""Plans for whole calls, cached so that a repeated call prepares nothing."""

from collections.abc import Sequence
from functools import lru_cache
from operator import add
from typing import Any, NamedTuple

import numpy as np

from . import _native
from ._alignment import axes_of_input, core_arguments, filtered_axes
from ._arguments import DTYPES, Ints, core_type
from ._axes import Frame, along, in_xyz, narrowness
from ._kinds.metadata import Change
from ._kinds.operand import Result
from ._kinds.placement import Placement
from ._machine import Hardware, context, trim_contexts
from ._steps import Parameter, Steps

_LARGEST_CACHED_SAMPLES = 16 << 20
_MOST_REPEATS = 64


class SideInput(NamedTuple):
    """Where a mask or a second image enters a plan."""

    parameter: Parameter
    # Its step's number, and that step's own plan.
    step: int
    handle: "_native._Handle"
    whole: "_native._Place"
    # The image's axis along which each of its own lies.
    axes: Ints
    # Those of them along which it has one voxel for all.
    repeated: Ints
    placement: Placement | None
    # Of the image that enters the step: its first index, its shape, and that of a part that holds the window.
    start: Ints
    shape: Ints
    window: Ints
    overlaps: dict[object, int]


class Plan(NamedTuple):
    handle: "_native._Handle"
    xyz: Ints
    # Of the whole image, the other inputs and the outputs.
    places: "tuple[_native._Place, ...]"
    masks: tuple[SideInput, ...]
    # They differ only in their changes.
    results: tuple[Result, ...]
    warnings: tuple[str, ...]
    # The first step that would take other axes for x, y and z if it ran alone, or 0.
    turning_step: int

    @property
    def result(self) -> Result:
        return self.results[0]

    def input_box(self, index: int, start: Ints, shape: Ints) -> tuple[Ints, Ints]:
        """The start and shape of the part of an input that a part of the output depends on."""
        box = in_xyz(self.xyz, start, 0), in_xyz(self.xyz, shape, 1)
        first, size = _native.input_box(self.handle, index, *box)
        return _by_axis(self.xyz, first, start), _by_axis(self.xyz, size, shape)


def _by_axis(xyz: Ints, triple: Sequence[int], otherwise: Ints) -> Ints:
    """From x, y, z to the array's order."""
    values = dict(zip(xyz, triple, strict=True))
    return tuple(values.get(axis, other) for axis, other in enumerate(otherwise))


def name_axes(error: ValueError, frame: Frame, xyz: Sequence[int]) -> ValueError:
    """Puts the caller's name for an axis in a message of the core's."""
    text = str(error)
    for letter, axis in zip("xyz", xyz, strict=True):
        own = frame.image_axes
        name = "xyzt"[own.index(axis)] if own and axis in own[:4] else f"axis {axis}"
        for after in " ,:":
            text = text.replace(f"along {letter}{after}", f"along\0{name}{after}")
    return ValueError(text.replace("\0", " "))


def _results(
    steps: Steps, frame: Frame, dtype: np.dtype[Any], grid: Result
) -> tuple[Result, ...]:
    shared = Change.VOXELS
    if grid.dtype != dtype.newbyteorder("="):
        shared |= Change.TYPE
    if grid.shape != frame.shape or any(grid.origin):
        shared |= Change.GRID
    for step in steps[:-1]:
        shared |= step.changes()[0]
    return tuple(grid._replace(changes=shared | own) for own in steps[-1].changes())


def _make(steps: Steps, frame: Frame, dtype: np.dtype[Any], gpus: Hardware) -> Plan:
    repeats.clear()
    filtered = [filtered_axes(frame, step) for step in steps]
    is_one_image = bool(steps[-1].get("peaks"))
    alone = [frame.xyz(axes, is_one_image) for axes in filtered]
    together = frame.xyz(set().union(*filtered), is_one_image)
    xyz = alone[0] if len(set(alone)) == 1 else together
    spacing = along(xyz, frame.spacings(), 1.0)
    frame.check_spacing_is_used(step.units for step in steps if step.given("lengths"))
    pixel, shape, zeros = core_type(dtype), frame.shape, (0,) * len(frame.shape)
    extent: Sequence[int] = in_xyz(xyz, shape, 1)
    places: list[_native._Place] = [(xyz, extent, (0, 0, 0))]
    handles, start, warnings, masks = [], zeros, [], []
    turning_step, at_first = 0, (alone[0], *map(narrowness, extent))
    for number, step in enumerate(steps):
        if not turning_step and (alone[number], *map(narrowness, extent)) != at_first:
            turning_step = number
        where = f"step {number + 1}, {step.name}: " if len(steps) > 1 else ""
        try:
            arguments = core_arguments(step, frame, xyz, shape)
            image = pixel, extent, spacing
            handle = _native.plan_operation(context(gpus), image, arguments)
        except ValueError as error:
            raise ValueError(f"{where}{name_axes(error, frame, xyz)}") from None
        handles.append(handle)
        whole = (xyz, extent, (0, 0, 0))
        pixel, extent, origin, radius = _native.plan_info(handle)
        for parameter, mask in step.given("input"):
            axes = axes_of_input(frame, step, parameter, shape)
            widths = [2 * each + 1 for each in _by_axis(xyz, radius, zeros)]
            repeated = [a for a, size in mask.sizes(axes).items() if size < shape[a]]
            lies = whole, axes, (*repeated,), mask.placement, start, shape
            masks.append(
                SideInput(
                    parameter, number, handle, *lies, (*map(min, shape, widths),), {}
                )
            )
        shape = _by_axis(xyz, extent, shape)
        start = tuple(map(add, start, _by_axis(xyz, origin, zeros)))
        reaches = any(r and size > 1 for r, size in zip(radius, extent, strict=True))
        if step.is_physical() and filtered[number] and not reaches:
            warnings.append(
                f"{where}at the image's spacing the window is a single voxel; give a larger length"
            )
    # Only the image tells which library's bfloat16 it is.
    own = dtype.newbyteorder("=") if pixel == core_type(dtype) else DTYPES[pixel]
    grid = Result(shape, own, start, frame.memory_order())
    results = _results(steps, frame, dtype, grid)
    places += [each.whole for each in masks] + [(xyz, extent, (0, 0, 0))] * len(results)
    handle = handles[0] if len(handles) == 1 else _native.plan_chain(*handles)
    return Plan(handle, xyz, (*places,), (*masks,), results, (*warnings,), turning_step)


_cached = lru_cache(64)(_make)
# These may each hold a large spectrum on the GPU.
_cached_with_samples = lru_cache(4)(_make)
# The plan, back end and threads of recent calls. A new plan empties it, so it holds none that those have dropped.
repeats: dict[object, tuple[Plan, int, int]] = {}


def _sample_bytes(steps: Steps) -> int:
    return sum(len(each.data) for step in steps for each in step.samples())


def plan_for(steps: Steps, frame: Frame, dtype: np.dtype[Any], gpus: Hardware) -> Plan:
    size = _sample_bytes(steps)
    if size > _LARGEST_CACHED_SAMPLES:
        return _make(steps, frame, dtype, gpus)
    return (_cached_with_samples if size else _cached)(steps, frame, dtype, gpus)


def remember(key: object, steps: Steps, plan: Plan, watch: "_native._Watch") -> None:
    if len(repeats) >= _MOST_REPEATS:
        repeats.clear()
    if _sample_bytes(steps) <= _LARGEST_CACHED_SAMPLES:
        repeats[key] = plan, watch[0], watch[1]


def trim() -> None:
    """Gives back the plans, GPU memory and pinned memory that are held between calls."""
    repeats.clear()
    _cached.cache_clear()
    _cached_with_samples.cache_clear()
    trim_contexts()
