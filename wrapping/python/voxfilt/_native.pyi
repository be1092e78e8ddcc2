"""The C ABI. Every triple is x, y, z."""

from collections.abc import Callable, Sequence
from typing import Any, TypeAlias, final

@final
class _Handle: ...

_Ints: TypeAlias = Sequence[int]
_Lengths: TypeAlias = tuple[Sequence[float], int]
# Type, extent, spacing.
_Format: TypeAlias = tuple[int, _Ints, Sequence[float]]
# Context, the input's format, output type.
_Subject: TypeAlias = tuple[_Handle | None, _Format, int]
# The array's axes that are x, y and z, the whole image's extent, the array's start.
_Place: TypeAlias = tuple[_Ints, _Ints, _Ints]
# Back end, threads, stream, progress, whether this is the main thread.
_Watch: TypeAlias = tuple[int, int, int, Callable[[float], object] | None, bool]
# Method, reference, radius, search, least score, rounding step, passes, order, frames.
_Tracking: TypeAlias = tuple[
    int, int, _Lengths, _Lengths, float | None, float | None, int, int, int
]
# The fields of voxfilt.Report, then the warning bits.
_Report: TypeAlias = tuple[Any, ...]

VERSION: str
MAX_KERNEL_VOXELS: int
MAX_PEAKS: int
TYPES: dict[str, int]
BACKENDS: dict[str, int]
BOUNDARIES: dict[str, int]
SHAPES: dict[str, int]
METHODS: dict[str, int]
TRACK_METHODS: dict[str, int]
REFERENCES: dict[str, int]
STRAIN_FORMS: dict[str, int]
STATUSES: dict[str, int]
WARNINGS: dict[str, int]

class UnavailableError(RuntimeError): ...
class DeviceError(RuntimeError): ...

def context(devices: tuple[int, ...], gpu_memory: int, /) -> _Handle: ...
def trim(context: _Handle | None, /) -> None: ...
def device_count() -> int: ...
def device_info(device: int, /) -> tuple[str, int, int, int]: ...
def plan_stats(
    subject: _Subject,
    boundary: int,
    value: float,
    radius: _Lengths,
    population: int,
    mean: bool,
    std: bool,
    /,
) -> _Handle: ...
def plan_median(
    subject: _Subject, boundary: int, value: float, radius: _Lengths, /
) -> _Handle: ...
def plan_gaussian(
    subject: _Subject,
    boundary: int,
    value: float,
    sigma: _Lengths,
    form: int,
    truncate: float,
    max_error: Sequence[float],
    max_kernel_width: int,
    radius: _Lengths | None,
    /,
) -> _Handle: ...
def plan_convolve(
    subject: _Subject,
    boundary: int,
    value: float,
    kernel: object,
    shape: int,
    method: int,
    normalize: bool,
    /,
) -> _Handle: ...
def plan_separable(
    subject: _Subject,
    boundary: int,
    value: float,
    x: bytes,
    y: bytes,
    z: bytes,
    shape: int,
    normalize: bool,
    /,
) -> _Handle: ...
def plan_ncc(
    subject: _Subject,
    boundary: int,
    value: float,
    template: object,
    mask: object,
    template_mask: object,
    shape: int,
    method: int,
    min_overlap: float,
    min_overlap_voxels: int,
    /,
) -> _Handle: ...
def plan_chain(*steps: _Handle) -> _Handle: ...
def plan_info(plan: _Handle, /) -> tuple[int, _Ints, _Ints, _Ints]:
    """The outputs' type, extent and origin, and the window's radius."""

def input_box(plan: _Handle, start: _Ints, size: _Ints, /) -> tuple[_Ints, _Ints]: ...
def run(
    plan: _Handle,
    arrays: tuple[object, ...],
    of_input: _Place,
    of_outputs: _Place,
    watch: _Watch,
    /,
) -> _Report:
    """The input, then the outputs: each has a buffer, or is a DLPack capsule."""

def find_peaks(
    plan: _Handle,
    arrays: tuple[object, object],
    of_input: _Place,
    of_scores: _Place,
    count: int,
    watch: _Watch,
    /,
) -> list[tuple[float, float, float, float]]: ...
def grid(
    image: _Format, tracking: _Tracking, mask: object, step: _Lengths, /
) -> bytes: ...
def tracker(
    context: _Handle | None,
    image: _Format,
    reference: object,
    place: _Place,
    points: bytes,
    tracking: _Tracking,
    mask: object,
    watch: _Watch,
    /,
) -> _Handle: ...
def track_frame(tracker: _Handle, frame: object, /) -> tuple[bytes, _Report]: ...
def details(tracker: _Handle, /) -> bytes: ...
def strain(
    context: _Handle | None,
    image: _Format,
    direction: Sequence[Sequence[float]],
    physical_axes: bool,
    points_and_motions: tuple[bytes, bytes],
    mask: object,
    form: int,
    neighbours: int,
    watch: _Watch,
    /,
) -> bytes: ...
def field(
    context: _Handle | None,
    points_and_motions: tuple[bytes, bytes],
    mask: object,
    vectors: object,
    place: _Place,
    matrix: Sequence[Sequence[float]],
    keep_gaps: bool,
    watch: _Watch,
    /,
) -> None: ...
def strain_field(
    context: _Handle | None,
    points: bytes,
    strains: bytes,
    mask: object,
    components: tuple[object, ...],
    place: _Place,
    watch: _Watch,
    /,
) -> None: ...
def status_cause(status: int, /) -> str | None: ...
