"""Any operation with its arguments, read as the core declares them."""

from collections.abc import Callable, Iterable, Mapping
from functools import cache
from inspect import signature
from math import inf, isclose, prod
from numbers import Real
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from . import _native
from ._arguments import dtype_of, number, per_axis, type_name, units_of, whole
from ._kinds.metadata import Change
from ._samples import (
    EMPTY_MASK,
    Samples,
    is_empty,
    numbers_of,
    run_input,
    samples_of,
    second_image,
)

_CORE_NAMES = {
    "local_stats": "stats",
    "minimum": "min",
    "maximum": "max",
    "opening": "open",
    "closing": "close",
    "gradient_magnitude": "gradient",
    "local_ncc": "lncc",
}
_BLEND = Change.VOXELS | Change.LABELS
_CHANGES = {
    "picked": Change.VOXELS,
    "blended": _BLEND,
    "spread": _BLEND | Change.SCALE,
}
_NEW_QUANTITY = _BLEND | Change.SCALE | Change.UNITS


class Parameter(NamedTuple):
    name: str
    kind: str
    sets_window: bool
    # Of a mask or a second image: "image", or the parameter that it belongs to.
    lies_on: str | None
    default: str | None
    keyword: str

    @property
    def is_second_image(self) -> bool:
        return self.name == "other"

    @property
    def noun(self) -> str:
        return "other image" if self.is_second_image else self.keyword


@cache
def declaration(operation: str) -> tuple[dict[str, Parameter], list[str]]:
    """Its parameters by name, and the quantity of each result."""
    parameters, results = _native.declaration(operation)
    named = [Parameter._make((*p, p[0].replace("-", "_"))) for p in parameters]
    return {each.name: each for each in named}, results


class Step(NamedTuple):
    """Without its masks it holds only plain values, which key the caches and travel to workers."""

    # Python's name for it, and the core's.
    name: str
    operation: str
    arguments: tuple[tuple[str, Any], ...]
    units: str | None
    # The arrays that each run is given: any second image, and then any mask.
    masks: tuple[Any, ...] = ()

    def get(self, name: str) -> Any:
        return dict(self.arguments).get(name)

    def given(self, *kinds: str) -> list[tuple[Parameter, Any]]:
        """The arguments of those kinds, or all."""
        declared = declaration(self.operation)[0]
        pairs = [(declared[name], value) for name, value in self.arguments]
        return [each for each in pairs if not kinds or each[0].kind in kinds]

    def having(self, changes: Mapping[str, Any]) -> "Step":
        """None leaves an argument out."""
        pairs = (dict(self.arguments) | dict(changes)).items()
        return self._replace(arguments=tuple(p for p in pairs if p[1] is not None))

    def is_physical(self) -> bool:
        return self.units not in (None, "voxels")

    def picks_voxels(self) -> bool:
        return declaration(self.operation)[1] == ["picked"]

    def leaves_voxels_out(self) -> bool:
        """Whether a mask chooses its voxels. NCC's also bounds the overlap, and has stricter rules."""
        return "outside" in declaration(self.operation)[0]

    def differentiates(self) -> bool:
        declared = declaration(self.operation)[0]
        has_order = "order" not in declared or np.any(self.get("order"))
        return bool("scale-normalize" in declared and has_order)

    def omits_nan(self) -> bool:
        return bool(self.get("nan") == "omit")

    def outside_number(self) -> float | None:
        outside = self.get("outside")
        return outside if isinstance(outside, float) else None

    def samples(self) -> list[Samples]:
        """Its kernels, templates and vectors of taps."""
        given = self.given("image", "taps")
        return [
            s for p, value in given for s in (value if p.kind == "taps" else [value])
        ]

    def changes(self) -> list[Change]:
        """What it does to the values, for each output."""
        quantities = declaration(self.operation)[1]
        if self.differentiates():
            return [_NEW_QUANTITY]
        if "weighted" in quantities:
            gain = prod(each.array().sum(dtype=np.float64) for each in self.samples())
            if self.get("normalize") or isclose(gain, 1, rel_tol=1e-6):
                return [_BLEND] * len(quantities)
        added = Change.VOXELS if self.outside_number() is None else Change.SCALE
        return [_CHANGES.get(each, _NEW_QUANTITY) | added for each in quantities]


Steps: TypeAlias = tuple[Step, ...]


def _taps(name: str, taps: Any) -> tuple[Samples, ...]:
    if not isinstance(taps, Iterable):
        raise TypeError(f"{name} is {taps!r}; give a vector, or None, for each axis")
    label = f"a vector of {name}"
    vectors = [numbers_of(label, [1] if each is None else each) for each in taps]
    for each in vectors:
        if each.ndim != 1:
            raise ValueError(
                f"{name} needs a vector, or None, for each axis, but one has shape {each.shape}"
            )
    return tuple([samples_of(label, each.astype(np.float64)) for each in vectors])


def _read(parameter: Parameter, value: Any) -> Any:
    name = parameter.keyword
    match parameter.kind:
        case "lengths" | "numbers":
            return per_axis(name, value)
        case "number":
            return number(name, value)
        case "choice or number":
            return str(value) if isinstance(value, str) else number(name, value)
        case "count":
            return number(name, whole(name, value, -inf, inf))
        case "flag":
            return bool(value)
        case "taps":
            return _taps(name, value)
        case "image":
            return samples_of(f"the {name}", value, parameter.lies_on is not None)
    if name == "output_type":
        return type_name(dtype_of(name, value))
    return f"{number(name, value):g}" if isinstance(value, Real) else str(value)


def _check(step: Step) -> None:
    """All that needs no image. Lengths that differ by axis wait for it, as their messages name the axis."""

    def stand_in(kind: str, value: Any) -> object:
        if kind not in ("lengths", "numbers"):
            return None if isinstance(value, tuple) else value
        if isinstance(value, tuple):
            value = min(value, default=0.0) if kind == "numbers" else 0.0
        return (value,) * 3, step.is_physical()

    if step.is_physical() and step.get("footprint"):
        raise ValueError("units has no effect with a footprint, which counts voxels")
    pairs = [(each.name, stand_in(each.kind, value)) for each, value in step.given()]
    try:
        _native.check((step.operation, tuple(pairs)))
    except ValueError as error:
        raise ValueError(str(error).replace(" along x", "")) from None


@cache
def _defaults(function: Callable[..., Any]) -> dict[str, Any]:
    parameters = signature(function).parameters.values()
    return {p.name: p.default for p in parameters if p.default is not p.empty}


def step_of(
    function: Callable[..., Any], given: Mapping[str, Any], operation: str = ""
) -> Step:
    """`given` has the function's arguments by name. Those at their defaults are left to the core."""
    name, defaults = function.__name__, _defaults(function)
    operation = operation or _CORE_NAMES.get(name, name)
    arguments, inputs = [], []
    for parameter in declaration(operation)[0].values():
        keyword = parameter.keyword
        value, default = given.get(keyword), defaults.get(keyword)
        is_optional = keyword in defaults or keyword not in given
        if is_optional and (value is None or value is default):
            continue
        if parameter.kind == "input":
            take = second_image if parameter.is_second_image else run_input
            value, array = take(f"the {parameter.noun}", value)
            inputs.append(array)
        else:
            value = _read(parameter, value)
        if default is None or value != _read(parameter, default):
            arguments.append((parameter.name, value))
    step = Step(
        name, operation, (*arguments,), units_of(given.get("units")), (*inputs,)
    )
    if not step.leaves_voxels_out() and any(map(is_empty, inputs)):
        raise ValueError(EMPTY_MASK)
    _check(step)
    return step
