"""Plans, remembered from call to call: on a small image, making one takes longer than a stock filter."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from SimpleITK import Image

from .. import _machine, _masks, _native
from .._kinds.operand import host_voxels
from .._plans import Plan, remember, repeats
from .._run import Call
from .._steps import step_of

_ARRAY_TYPES: set[type] = {np.ndarray}


class Request(NamedTuple):
    """One of the package's filters with its arguments, not yet read."""

    function: Callable[..., Any]
    given: dict[str, Any]


def request(function: Callable[..., Any], **given: Any) -> Request:
    return Request(function, given)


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


def job_for(wanted: Request, image: Image) -> Job:
    """Raises ValueError for what the core cannot express."""
    arguments = _native.fingerprint(wanted.given, _ARRAY_TYPES)
    pixel = image.GetPixelID(), image.GetNumberOfComponentsPerPixel()
    key = wanted.function, arguments, pixel, image.GetSize(), image.GetSpacing()
    if known := repeats.get(key):
        return Job(known[0])
    call = Call((step_of(*wanted),), image, {"axes": range(image.GetDimension())})
    if arguments and not (call.masks or call.plan.warnings):
        remember(key, call.steps, call.plan, call.watch)
    return Job(call.plan, tuple(map(_masks.spread, call.masks, call.plan.masks)))
