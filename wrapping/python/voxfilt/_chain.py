"""Filters in a row."""

from collections.abc import Callable
from copy import deepcopy
from inspect import Parameter, Signature, signature
from typing import Any, Concatenate, ParamSpec, Unpack

from . import _filters
from ._calls import chained
from ._run import Options
from ._steps import Step, step_of

_Own = ParamSpec("_Own")


def _adding(
    function: Callable[Concatenate[Any, _Own], Any],
) -> Callable[Concatenate["Chain", _Own], "Chain"]:
    """The method that adds a filter. It lacks the parameters that belong to a call."""
    of_call = ("image", "out", "options", "peaks")
    own = [p for p in signature(function).parameters.values() if p.name not in of_call]
    form = Signature([Parameter("self", Parameter.POSITIONAL_ONLY), *own])

    def add(chain: "Chain", /, *values: _Own.args, **named: _Own.kwargs) -> "Chain":
        step = step_of(function, form.bind(chain, *values, **named).arguments)
        longer = Chain()
        longer._steps = (*chain._steps, step._replace(masks=deepcopy(step.masks)))
        return longer

    name = add.__name__ = function.__name__
    add.__doc__ = f"Adds `voxfilt.{name}`, with a copy of any array that it is given."
    vars(add)["__signature__"] = form
    return add


class Chain:
    """Filters that run in a row, and give what they would one by one.

    The images between them stay on the GPU, or on the CPU in tiles. Each method has the
    arguments of the function of its name, and returns a longer chain:

        texture = Chain().median(1).gaussian(1.5, units="mm").std(2)
        result = texture(image)

    A chain has up to 32 steps. None may "wrap", and only the last may be `local_stats`.
    """

    def __init__(self) -> None:
        self._steps: tuple[Step, ...] = ()

    def __call__(
        self, image: Any, *, out: Any = None, **options: Unpack[Options]
    ) -> Any:
        """The image's kind of object, or a pair of them after `local_stats`."""
        if not self._steps:
            raise ValueError(
                "the chain has no steps; its methods return a longer chain, and leave it as it is"
            )
        return chained(self._steps, image, out, options)

    def __repr__(self) -> str:
        return "Chain()" + "".join(f".{step.name}(...)" for step in self._steps)

    mean = _adding(_filters.mean)
    std = _adding(_filters.std)
    local_stats = _adding(_filters.local_stats)
    median = _adding(_filters.median)
    percentile = _adding(_filters.percentile)
    minimum = _adding(_filters.minimum)
    maximum = _adding(_filters.maximum)
    opening = _adding(_filters.opening)
    closing = _adding(_filters.closing)
    despeckle = _adding(_filters.despeckle)
    gaussian = _adding(_filters.gaussian)
    gradient_magnitude = _adding(_filters.gradient_magnitude)
    laplace = _adding(_filters.laplace)
    convolve = _adding(_filters.convolve)
    ncc = _adding(_filters.ncc)
    local_ncc = _adding(_filters.local_ncc)
    ssim = _adding(_filters.ssim)
