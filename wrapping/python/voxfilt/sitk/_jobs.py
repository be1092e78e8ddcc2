"""Steps and plans, remembered from call to call: on a small image, making them takes longer than a stock filter."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from SimpleITK import Image

from .. import _machine, _masks, _native
from .._kinds.operand import host_voxels
from .._plans import Plan, remember, repeats
from .._run import Call
from .._steps import Step, step_of

_MOST_RECENT_STEPS = 64
_recent_steps: dict[object, Step] = {}


def step(function: Callable[..., Any], **given: Any) -> Step:
    arguments = _native.fingerprint(given, {np.ndarray})
    known = _recent_steps.get((function, arguments)) or step_of(function, given)
    if arguments:
        if len(_recent_steps) >= _MOST_RECENT_STEPS:
            _recent_steps.clear()
        _recent_steps[function, arguments] = known
    return known


class Job(NamedTuple):
    plan: Plan
    masks: "tuple[_native._Voxels, ...]" = ()

    def run(
        self, source: NDArray[Any], output: NDArray[Any], watch: "_native._Watch"
    ) -> None:
        """The output is written even if its view is read-only, as SimpleITK's are."""
        plan, inputs = self.plan, (host_voxels(source), *self.masks)
        arrays = *inputs, host_voxels(output)
        _machine.record(
            _native.run(plan.handle, arrays, plan.places, len(inputs), watch)
        )


def job_for(one: Step, image: Image) -> Job:
    """Raises ValueError for what the core cannot express."""
    pixel = image.GetPixelID(), image.GetNumberOfComponentsPerPixel()
    key = one, pixel, image.GetSize(), image.GetSpacing()
    if not one.masks and (known := repeats.get(key)):
        return Job(known[0])
    call = Call((one,), image, {"axes": range(image.GetDimension())})
    if not (one.masks or call.plan.warnings):
        remember(key, call.steps, call.plan, call.watch)
    return Job(call.plan, tuple(map(_masks.spread, call.masks, call.plan.masks)))
