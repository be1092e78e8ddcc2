"""Takes an image through a row of steps."""

from collections.abc import Iterable, Sequence
from copy import copy
from itertools import takewhile
from typing import Any, TypedDict

import numpy as np

from . import _machine, _native
from ._arguments import TYPE_CODES, Axes, Backend, Lengths
from ._axes import Frame, frame_of
from ._kinds import Operand, read
from ._kinds.arrays import DaskArray
from ._kinds.metadata import Change
from ._kinds.operand import Result
from ._machine import Gpus, Progress
from ._outputs import given_outputs
from ._plans import Plan, plan_for
from ._steps import Correlation, Step
from ._types import for_core, is_core_type, is_narrowed_by_chunk, rounded_to


class Options(TypedDict, total=False):
    """The keywords that every filter takes. Each may be None, for its default.

    axes: those to filter along, in the order of the per-axis values. Along the others
        lies a batch of images. The default is all of an array's, or x, y and z.
        An array that may be a picture with colours needs them beside a single radius.
        A DataArray's may be given by their names.
    spacing: the size of an array's voxels, in the `units` of the radius or sigma.
    backend: "auto", "cpu" or "cuda". The default is VOXFILT_BACKEND, or else "auto".
    devices: the GPUs that share a host image. The default is GPU 0, or the image's own.
    threads: the most CPU threads. The default is one for each processor.
    gpu_memory: the most to use on each GPU, in bytes or as "512M".
    progress: is called with a fraction from 0 to 1. An exception from it ends the call.
    """

    axes: Axes | None
    spacing: Lengths | None
    backend: Backend | None
    devices: int | Iterable[int] | None
    threads: int | None
    gpu_memory: int | str | None
    progress: Progress | None


def _keeps_type(step: Step) -> bool:
    return step.operation == "median" and not step.common.output_type


def _with_edge(step: Step, value: float, output_type: int) -> Step:
    common = step.common._replace(value=value, output_type=output_type)
    return step._replace(common=common)


def _in_float64(steps: tuple[Step, ...]) -> tuple[Step, ...]:
    """The first step that leaves the image's type gives float64, unless it names another."""
    for number, step in enumerate(steps):
        if not _keeps_type(step):
            code = step.common.output_type or TYPE_CODES[np.dtype(np.float64)]
            typed = _with_edge(step, step.common.value, code)
            return (*steps[:number], typed, *steps[number + 1 :])
    return steps


def in_core_type(
    steps: tuple[Step, ...], image: Operand, name: str
) -> tuple[tuple[Step, ...], Operand]:
    """The first medians give voxels of the image's type, so their edges are rounded to it, and must fit the core's."""
    if is_core_type(image.dtype):
        return steps, image
    count = len(list(takewhile(_keeps_type, steps)))
    count += count < len(steps) and steps[count].operation == "median"
    medians = [
        _with_edge(
            step, rounded_to(image.dtype, step.common.value), step.common.output_type
        )
        for step in steps[:count]
    ]
    edges = [step.common.value for step in medians]
    return (*medians, *steps[count:]), for_core(image, name, edges)


def execute(
    plan: Plan,
    source: Operand,
    outputs: Sequence[Operand],
    places: "tuple[_native._Place, _native._Place]",
    watch: "_native._Watch",
) -> "_native._Report":
    """An output that is not of the plan's type is converted from one that is."""
    dtype = plan.results[0].dtype
    written = [
        each
        if each.dtype == dtype or each.dtype.newbyteorder("=") == dtype
        else source.new(plan.result._replace(shape=each.shape))
        for each in outputs
    ]
    arrays = (source.for_reading(), *[each.for_writing() for each in written])
    report = _native.run(plan.handle, arrays, *places, watch)
    if written != outputs:
        for output, stand_in in zip(outputs, written, strict=True):
            output.assign(stand_in)
    return report


class Call:
    """An image, with the options checked and the plan made."""

    def __init__(self, steps: tuple[Step, ...], value: Any, options: Options) -> None:
        if not options.keys() <= Options.__optional_keys__:
            unknown = min(options.keys() - Options.__optional_keys__)
            raise TypeError(f"unexpected keyword argument {unknown!r}")
        self.steps = steps
        self.options = options
        image = self.image = read(value, "the image")
        self.frame: Frame = frame_of(image, options.get("axes"), options.get("spacing"))
        self.gpus: Gpus = _machine.gpus(
            options.get("devices"), options.get("gpu_memory"), image.device
        )
        self.watch = _machine.watch(
            options.get("backend"),
            options.get("threads"),
            image.stream(),
            options.get("progress"),
        )
        image.threads = self.watch[1] or None
        # The voxels that count, and the same as the core reads them.
        self.voxels = self.source = image
        if image.mask is not None:
            zero = np.zeros((), image.dtype)
            self.voxels = self.source = read(
                np.where(image.mask, zero, image.value), ""
            )
        if image.dtype not in TYPE_CODES:
            if is_narrowed_by_chunk(image):
                # Its values are not known yet, so the result's type must serve any.
                steps = self.steps = _in_float64(steps)
            steps, self.source = in_core_type(steps, self.voxels, "the image")
        self.plan: Plan = plan_for(steps, self.frame, self.source.dtype, self.gpus)
        self.results: Sequence[Result] = self.plan.results
        if self.source is not self.voxels:
            self.results = [self._in_callers_type(each) for each in self.results]
        if image.image_axes or image.wrappers:
            self._check_masks()
        for text in () if self.plan.turning_step else self.plan.warnings:
            _machine.warn(text)

    def _in_callers_type(self, result: Result) -> Result:
        if all(map(_keeps_type, self.steps)):
            return result._replace(dtype=self.image.dtype.newbyteorder("="))
        return result._replace(changes=result.changes | Change.TYPE)

    def _check_masks(self) -> None:
        for step, start in zip(self.steps, self.plan.starts, strict=True):
            if isinstance(step, Correlation) and step.mask:
                if placement := self.image.placement():
                    step.check_mask(self.frame, placement.starting_at(start))

    def run(self, out: Any) -> Any:
        """Gives one result, or a pair of them."""
        image, results = self.image, self.results
        outputs = None
        if out is not None:
            outputs = given_outputs(out, image, self.source, results)
        if image.mask is not None:
            mask = self._reach_of_mask()
            results = [each._replace(mask=mask.copy()) for each in results]
        values = self._filter(outputs, results)
        if out is not None:
            return out if len(values) == 1 else tuple(out)
        if image.wrappers:
            values = list(map(image.wrapped, values, results))
        return values[0] if len(values) == 1 else tuple(values)

    def _reach_of_mask(self) -> Any:
        """A masked voxel spoils the windows that a NaN would."""
        marks = np.where(self.image.mask, np.float32(np.nan), np.float32(0))
        call = copy(self)
        call.steps = tuple(_with_edge(step, 0, 0) for step in self.steps)
        call.image = call.voxels = call.source = read(marks, "the mask")
        call.plan = plan_for(call.steps, self.frame, marks.dtype, self.gpus)
        call.results = call.plan.results
        call.watch = (*self.watch[:3], None, self.watch[4])
        return np.isnan(call._filter(None, call.results)[0])

    def _filter(
        self, given: list[Operand] | None, results: Sequence[Result]
    ) -> list[Any]:
        image, plan = self.image, self.plan
        if type(image) is DaskArray:
            from ._lazy import filter_lazily

            return filter_lazily(self)
        outputs = given or [image.new(each) for each in results]
        places = (plan.of_input, plan.of_outputs)
        report = execute(plan, self.source, outputs, places, self.watch)
        if given:
            for output, result in zip(given, results, strict=True):
                self._complete(output, result)
        _machine.record(report)
        return [each.value for each in outputs]

    def _complete(self, out: Operand, result: Result) -> None:
        out.finish_writing(self.image, result)
        for wrapper, given in self.image.wrappers_shared_with(out):
            wrapper.relabel(given.value, wrapper.wrap(given.array, result))
