"""Plans for whole calls, kept so that a repeated call prepares nothing."""

from collections.abc import Sequence
from functools import lru_cache
from operator import add
from typing import Any, NamedTuple

import numpy as np

from . import _native
from ._arguments import DTYPES, PER_MILLIMETRE, type_code
from ._axes import Frame, along, narrowness
from ._kinds.metadata import Change
from ._kinds.operand import Result
from ._machine import Gpus, context, trim_contexts
from ._steps import Box, Gaussian, Site, Step, changes_of, sample_bytes

_LARGEST_KEPT_SAMPLES = 16 << 20


class Plan(NamedTuple):
    handle: "_native._Handle"
    xyz: tuple[int, ...]
    of_input: "_native._Place"
    of_outputs: "_native._Place"
    # They differ only in their changes.
    results: tuple[Result, ...]
    # For each step, the image's index on which its input starts.
    starts: tuple[tuple[int, ...], ...]
    warnings: tuple[str, ...]
    # The first step that would take other axes for x, y and z if it ran alone, or 0.
    turning_step: int

    @property
    def result(self) -> Result:
        return self.results[0]

    def by_axis(
        self, triple: Sequence[int], otherwise: Sequence[int]
    ) -> tuple[int, ...]:
        """From x, y, z to the array's order."""
        return _by_axis(self.xyz, triple, otherwise)


def _by_axis(
    xyz: Sequence[int], triple: Sequence[int], otherwise: Sequence[int]
) -> tuple[int, ...]:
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
    steps: tuple[Step, ...], frame: Frame, dtype: np.dtype[Any], grid: Result
) -> tuple[Result, ...]:
    shared = Change.VOXELS
    if grid.dtype != dtype.newbyteorder("="):
        shared |= Change.TYPE
    if grid.shape != frame.shape or any(grid.origin):
        shared |= Change.GRID
    for step in steps[:-1]:
        shared |= changes_of(step)[0]
    return tuple(grid._replace(changes=shared | own) for own in changes_of(steps[-1]))


def _make(
    steps: tuple[Step, ...], frame: Frame, dtype: np.dtype[Any], gpus: Gpus
) -> Plan:
    pixel = type_code("the image's type", dtype)
    filtered = [step.filtered_axes(frame) for step in steps]
    xyz = frame.xyz(set().union(*filtered))
    input_extent: Sequence[int] = along(xyz, dict(enumerate(frame.shape)), 1)
    spacing = along(xyz, frame.spacings(), 1.0)
    units = {
        number: step.units
        for number, step in enumerate(steps)
        if isinstance(step, Box | Gaussian)
    }
    frame.check_spacing_is_used(units.values())
    extent, zeros = input_extent, (0,) * len(frame.shape)
    handles, starts, warnings = [], [zeros], []
    turning_step, at_first = 0, list(map(narrowness, extent))
    for number, step in enumerate(steps):
        if not turning_step and list(map(narrowness, extent)) != at_first:
            turning_step = number
        subject = (context(gpus), (pixel, extent, spacing), step.common.output_type)
        where = f"step {number + 1}, {step.operation}: " if len(steps) > 1 else ""
        try:
            handles.append(step.plan(Site(frame, xyz, subject)))
        except ValueError as error:
            raise ValueError(f"{where}{name_axes(error, frame, xyz)}") from None
        pixel, extent, origin, radius = _native.plan_info(handles[-1])
        starts.append(tuple(map(add, starts[-1], _by_axis(xyz, origin, zeros))))
        reaches = any(r and size > 1 for r, size in zip(radius, extent, strict=True))
        if units.get(number) in PER_MILLIMETRE and filtered[number] and not reaches:
            warnings.append(
                f"{where}at the image's spacing the window is a single voxel; give a larger length"
            )
    handle = handles[0] if len(handles) == 1 else _native.plan_chain(*handles)
    grid = Result(
        _by_axis(xyz, extent, frame.shape),
        DTYPES[pixel],
        starts.pop(),
        frame.memory_order(),
    )
    return Plan(
        handle,
        xyz,
        (xyz, input_extent, (0, 0, 0)),
        (xyz, extent, (0, 0, 0)),
        _results(steps, frame, dtype, grid),
        tuple(starts),
        tuple(warnings),
        turning_step,
    )


_kept = lru_cache(64)(_make)
# These may each hold a large spectrum on the GPU.
_kept_with_samples = lru_cache(4)(_make)


def plan_for(
    steps: tuple[Step, ...], frame: Frame, dtype: np.dtype[Any], gpus: Gpus
) -> Plan:
    size = sum(map(sample_bytes, steps))
    if size > _LARGEST_KEPT_SAMPLES:
        return _make(steps, frame, dtype, gpus)
    return (_kept_with_samples if size else _kept)(steps, frame, dtype, gpus)


def trim() -> None:
    """Gives back the plans, GPU memory and pinned memory that are kept between calls."""
    _kept.cache_clear()
    _kept_with_samples.cache_clear()
    trim_contexts()
