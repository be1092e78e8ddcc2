"""Follows points through a series of images. docs/tracking.md defines the methods and the statuses."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from operator import length_hint
from typing import Any, Literal

import numpy as np
from numpy.typing import DTypeLike, NDArray

from . import _machine, _native
from ._arguments import (
    DTYPES,
    Backend,
    Lengths,
    Units,
    choice,
    class_name,
    number,
    type_code,
    units_of,
    whole,
)
from ._kinds import kind_of, read
from ._kinds.nibabel_image import NibabelImage
from ._machine import Progress
from ._track_site import MOTION, TrackSite, in_memory

_STATUS_NAMES = np.array(sorted(_native.STATUSES, key=_native.STATUSES.__getitem__))


@dataclass(frozen=True)
class Tracks:
    """What `track` found for N points in an image of D axes.

    Components follow the image's own order of axes. For a series, all but `points` and
    `field` have a first axis for the frames. The numbers are NumPy arrays, but CuPy's or
    PyTorch's for such images.

    points: (N, D), the places in the reference, in voxels counted from 0.
    displacement: (N, D), in voxels from there. It is NaN where a point failed.
    score: (N,), the correlation of the match.
    status: (N,), NumPy strings: "ok", "outside", "flat", "weak", "edge-of-search", "not-converged" or "non-finite".
    strain: (N, D, D), if asked for, along the image's axes and not the physical ones.
        Sheared axes are first set at right angles, x first, or the last of an array that has an affine.
    field: if asked for, the last frame's displacement at every voxel. For an image it is
        a vector image in physical units, and for an array it is in voxels along a last axis.
    """

    points: Any
    displacement: Any
    score: Any
    status: NDArray[np.str_]
    strain: Any = None
    field: Any = None


def _frames(site: TrackSite, deformed: Any) -> tuple[Iterator[Any], bool]:
    """Also tells whether they are a series."""
    if kind_of(deformed):
        stack = read(deformed, "the deformed image")
        if isinstance(stack, NibabelImage) and len(stack.shape) == 4:
            return stack.time_points(), True
        if stack.image_axes or len(stack.shape) != len(site.image.shape) + 1:
            return iter([deformed]), False
        if site.image.names and set(site.image.names) < set(stack.names):
            deformed = deformed.transpose(..., *site.image.names)
    elif isinstance(deformed, str | bytes) or not isinstance(deformed, Iterable):
        raise TypeError(
            f"the deformed image is of type {class_name(deformed)}; give an image or an array, or a series of them"
        )
    return iter(deformed), True


def track(
    image: Any,
    deformed: Any,
    /,
    *,
    grid: Lengths | None = None,
    points: Any = None,
    guesses: Any = None,
    radius: Lengths | None = None,
    search: Lengths | None = None,
    units: Units | None = None,
    spacing: Lengths | None = None,
    method: Literal["refined", "quadratic", "cpcorr"] = "refined",
    round: float | None = None,
    min_score: float | None = None,
    passes: int = 1,
    reference: Literal["fixed", "previous"] = "fixed",
    strain: bool = False,
    strain_form: Literal["biot", "green", "infinitesimal"] = "biot",
    strain_neighbours: int | None = None,
    field: bool = False,
    keep_gaps: bool = False,
    output_type: DTypeLike = "float64",
    backend: Backend | None = None,
    devices: int | Iterable[int] | None = None,
    threads: int | None = None,
    gpu_memory: int | str | None = None,
    progress: Progress | None = None,
) -> Tracks:
    """Follows points from a 2D or 3D reference image to a deformed one, or through a series.

    deformed: an image like the first; or a series, as any iterable of them, an array
        with a first axis for the frames, or a 4D nibabel image. Each frame is read only when its turn comes.
    grid: track points this far apart.
    points: or track these: a row of voxel indices for each.
    guesses: the displacement to search round in the first frame, for each point or for all.
    radius: of each point's subset. The default is 15 in 2D, 10 in 3D and 5 for "cpcorr".
    search: how far either side of the guess to look. The default is 15 in 2D and 5 in 3D.
    units: of grid, radius and search: "voxels", the default, or "mm", "um" or "nm".
    spacing: an array's, in those units. The strain uses it too, with or without them.
    method: "refined" fits an affine subset, "quadratic" the peak alone, and "cpcorr" follows MATLAB's rules.
    round: the step that "cpcorr" rounds to, 0.1 by default.
    min_score: a match below it is "weak". The default is 0.7, or 0.5 for "cpcorr".
    passes: each further one doubles the reach.
    reference: compare each frame with the first image, or with the "previous" frame.
    strain: also give each point's strain, of `strain_form`, fitted to `strain_neighbours` points.
    field: also give a displacement for every voxel, of `output_type`. With `keep_gaps` it is NaN round failed points.
    progress: is called with a fraction that rises from 0 to 1 in each frame.

    The rest is as in `Options`.
    """
    if (grid is None) == (points is None):
        raise TypeError("give either grid or points")
    if isinstance(strain, str):
        raise TypeError(f"strain is {strain!r}; give True, and a form as strain_form=")
    site = TrackSite(in_memory(image, "the reference"), spacing, units_of(units))
    if not strain:
        site.check_spacing_is_used()
    frames, is_series = _frames(site, deformed)
    tracking = (
        choice("method", method, _native.TRACK_METHODS),
        choice("reference", reference, _native.REFERENCES),
        site.lengths("radius", radius),
        site.lengths("search", search),
        None if min_score is None else number("min_score", min_score),
        None if round is None else number("round", round),
        whole("passes", passes, 1),
        length_hint(deformed) if is_series else 1,
    )
    form = choice("strain_form", strain_form, _native.STRAIN_FORMS)
    neighbours = (
        0
        if strain_neighbours is None
        else whole("strain_neighbours", strain_neighbours, 1)
    )
    field_type = DTYPES[type_code("output_type", output_type)]
    if field_type.kind != "f":
        raise TypeError(f"output_type is {field_type}; a field is float32 or float64")
    context = _machine.context(_machine.gpus(devices, gpu_memory, site.image.device))
    watch = _machine.watch(backend, threads, site.image.stream(), progress)

    with site.own_axis_names():
        starts = site.starts(tracking, grid, points, guesses)
        tracker = _native.tracker(
            context,
            site.format,
            site.voxels.for_reading(),
            site.place,
            starts,
            tracking,
            watch,
        )
        motions, strains = [], []
        for count, each in enumerate(frames, 1):
            frame = site.checked(
                each, f"frame {count}" if is_series else "the deformed image"
            )
            motion, report = _native.track_frame(tracker, frame.for_reading())
            _machine.record(report)
            motions.append(motion)
            if strain:
                strains.append(
                    _native.strain(
                        context,
                        site.format,
                        site.direction(),
                        (starts, motion),
                        form,
                        neighbours,
                        watch,
                    )
                )
    if not motions:
        raise ValueError("the series has no frames")

    rows = np.stack([np.frombuffer(each, MOTION) for each in motions])
    chosen = slice(None) if is_series else 0
    table = site.image.table
    return Tracks(
        table(site.positions(starts)),
        table(site.in_own_order(rows["displacement"])[chosen]),
        table(np.ascontiguousarray(rows["score"][chosen])),
        _STATUS_NAMES[rows["status"][chosen]],
        table(np.stack([site.tensors(each) for each in strains])[chosen])
        if strain
        else None,
        site.field(context, (starts, motions[-1]), field_type, keep_gaps, watch)
        if field
        else None,
    )
