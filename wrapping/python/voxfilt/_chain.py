"""Filters in a row."""

from collections.abc import Iterable
from typing import Any, Unpack

from numpy.typing import DTypeLike

from . import _steps
from ._arguments import PER_MILLIMETRE, Boundary, Form, Lengths, Method, Shape, Units
from ._run import Call, Options
from ._steps import Box, Gaussian, Step, common


def _for_part(steps: tuple[Step, ...], options: Options, start: float) -> Options:
    """For one of a chain's two parts, whose progress goes half the way from `start`."""
    own = options.copy()
    if progress := options.get("progress"):
        own["progress"] = lambda fraction: progress(start + fraction / 2)
    if not any(
        isinstance(step, Box | Gaussian) and step.units in PER_MILLIMETRE
        for step in steps
    ):
        own["spacing"] = None
    return own


def _run(steps: tuple[Step, ...], image: Any, out: Any, options: Options) -> Any:
    """The order of x, y and z decides the last bits, so a chain is cut where it changes."""
    call = Call(steps, image, options)
    if not (cut := call.plan.turning_step):
        return call.run(out)
    between = _run(steps[:cut], image, None, _for_part(steps[:cut], options, 0))
    return _run(steps[cut:], between, out, _for_part(steps[cut:], options, 0.5))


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
        return _run(self._steps, image, out, options)

    def __repr__(self) -> str:
        return "Chain()" + "".join(f".{step.operation}(...)" for step in self._steps)

    def _then(self, step: Step) -> "Chain":
        longer = Chain()
        longer._steps = (*self._steps, step)
        return longer

    def mean(
        self,
        radius: Lengths,
        *,
        units: Units | None = None,
        boundary: Boundary = "nearest",
        value: float = 0,
        output_type: DTypeLike | None = None,
    ) -> "Chain":
        """Adds `voxfilt.mean`."""
        return self._then(
            _steps.box("mean", common(boundary, value, output_type), radius, units)
        )

    def std(
        self,
        radius: Lengths,
        *,
        ddof: int = 1,
        units: Units | None = None,
        boundary: Boundary = "nearest",
        value: float = 0,
        output_type: DTypeLike | None = None,
    ) -> "Chain":
        """Adds `voxfilt.std`."""
        return self._then(
            _steps.box("std", common(boundary, value, output_type), radius, units, ddof)
        )

    def local_stats(
        self,
        radius: Lengths,
        *,
        ddof: int = 1,
        units: Units | None = None,
        boundary: Boundary = "nearest",
        value: float = 0,
        output_type: DTypeLike | None = None,
    ) -> "Chain":
        """Adds `voxfilt.local_stats`, as the last step."""
        return self._then(
            _steps.box(
                "local_stats", common(boundary, value, output_type), radius, units, ddof
            )
        )

    def median(
        self,
        radius: Lengths,
        *,
        units: Units | None = None,
        boundary: Boundary = "nearest",
        value: float = 0,
        output_type: DTypeLike | None = None,
    ) -> "Chain":
        """Adds `voxfilt.median`."""
        return self._then(
            _steps.box("median", common(boundary, value, output_type), radius, units)
        )

    def gaussian(
        self,
        sigma: Lengths,
        *,
        truncate: float | None = None,
        radius: Lengths | None = None,
        form: Form = "sampled",
        max_error: Lengths | None = None,
        max_kernel_width: int | None = None,
        units: Units | None = None,
        boundary: Boundary = "nearest",
        value: float = 0,
        output_type: DTypeLike | None = None,
    ) -> "Chain":
        """Adds `voxfilt.gaussian`."""
        return self._then(
            _steps.gaussian(
                common(boundary, value, output_type),
                sigma,
                units,
                form,
                truncate,
                radius,
                max_error,
                max_kernel_width,
            )
        )

    def convolve(
        self,
        kernel: Any = None,
        *,
        taps: Iterable[Any] | None = None,
        shape: Shape = "same",
        method: Method = "auto",
        normalize: bool = False,
        boundary: Boundary = "constant",
        value: float = 0,
        output_type: DTypeLike | None = None,
    ) -> "Chain":
        """Adds `voxfilt.convolve`, with a copy of the kernel."""
        return self._then(
            _steps.convolution(
                common(boundary, value, output_type),
                kernel,
                taps,
                shape,
                method,
                normalize,
            )
        )

    def ncc(
        self,
        template: Any,
        *,
        shape: Shape = "valid",
        method: Method = "auto",
        mask: Any = None,
        template_mask: Any = None,
        min_overlap: float = 0,
        min_overlap_voxels: int = 0,
        boundary: Boundary | None = None,
        value: float = 0,
        output_type: DTypeLike | None = None,
    ) -> "Chain":
        """Adds `voxfilt.ncc`, with copies of the template and the masks."""
        return self._then(
            _steps.correlation(
                common(boundary, value, output_type, "constant"),
                template,
                shape,
                method,
                mask,
                template_mask,
                min_overlap,
                min_overlap_voxels,
            )
        )
