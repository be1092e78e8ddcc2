"""Runs the filters and chains. A call that repeats a recent one goes straight to its plan."""

from collections.abc import Callable
from typing import Any

import numpy as np

from . import _native
from ._kinds import kind_of
from ._kinds.arrays import CupyArray, NumpyArray, TorchTensor
from ._machine import is_main_thread, record
from ._outputs import given_outputs
from ._plans import remember, repeats
from ._run import Call, Options, check_keywords
from ._steps import Step, Steps, step_of

# Their shape, strides, type and device are all that a call depends on.
_PLAIN_KINDS = {NumpyArray, CupyArray, TorchTensor}
_NUMPY_TYPES: set[type] = {np.ndarray, *np.sctypeDict.values()}


def _repeat(what: object, given: object, value: Any, out: Any) -> tuple[object, Any]:
    """Gives the call's key, or None, and its result if it is a repeat."""
    kind: Any = kind_of(value)
    arguments = kind in _PLAIN_KINDS and _native.fingerprint(given, _NUMPY_TYPES)
    if not arguments:
        return None, None
    image = kind(value, "the image")
    key = what, arguments, kind, image.shape, image.strides, image.dtype, image.device
    try:
        plan, backend, threads = repeats[key]
    except KeyError:
        return key, None
    except TypeError:
        return None, None
    watch = backend, threads, image.stream(), None, is_main_thread()
    if out is None and len(plan.results) == 1:
        made = image.new(plan.results[0])
        arrays: tuple[Any, ...] = image.voxels(), made.voxels(True)
        record(_native.run(plan.handle, arrays, plan.places, 1, watch))
        return key, made.value
    if out is None:
        outputs = list(map(image.new, plan.results))
    else:
        outputs = given_outputs(out, image, image, plan.results, plan.xyz)
    arrays = image.voxels(), *[each.voxels(True) for each in outputs]
    report = _native.run(plan.handle, arrays, plan.places, 1, watch)
    for each in outputs:
        each.finish_writing(image, plan.result)
    record(report)
    return key, out if len(outputs) == 1 else tuple(out or [o.value for o in outputs])


def _for_part(steps: Steps, options: Options, start: float) -> Options:
    """For one of a chain's two parts, whose progress goes half the way from `start`."""
    own = options.copy()
    if progress := options.get("progress"):
        own["progress"] = lambda fraction: progress(start + fraction / 2)
    if not any(map(Step.is_physical, steps)):
        own["spacing"] = None
    return own


def _run(steps: Steps, value: Any, out: Any, options: Options, key: object) -> Any:
    call = Call(steps, value, options)
    if cut := call.cut:
        between = _run(
            steps[:cut], value, None, _for_part(steps[:cut], options, 0), None
        )
        return _run(
            steps[cut:], between, out, _for_part(steps[cut:], options, 0.5), None
        )
    if key and call.source is call.image and not (call.masks or call.plan.warnings):
        remember(key, steps, call.plan, call.watch)
    return call.run(out)


def filtered(function: Callable[..., Any], given: dict[str, Any]) -> Any:
    """`given` has all of the function's arguments by name."""
    value, out, dtype = given.pop("image"), given.pop("out"), given.pop("output_type")
    key, result = _repeat((function, dtype), given, value, out)
    if result is not None:
        return result
    check_keywords(given["options"])
    step = step_of(function, given | {"output_type": dtype})
    return _run((step,), value, out, given["options"], key)


def chained(steps: Steps, value: Any, out: Any, options: Options) -> Any:
    key, result = _repeat(steps, options, value, out)
    return _run(steps, value, out, options, key) if result is None else result
