"""Checks what the caller gives as `out`."""

from collections.abc import Sequence
from itertools import combinations
from typing import Any

from ._arguments import Ints, type_name
from ._kinds import Operand, read
from ._kinds.arrays import DaskArray
from ._kinds.masked import MaskedArray
from ._kinds.operand import Result
from ._overlap import overlap, overlap_in_file


def given_outputs(
    out: Any, image: Operand, source: Operand, results: Sequence[Result], xyz: Ints
) -> list[Operand]:
    """`source` holds the image's voxels as the core will read them."""
    if type(image) is DaskArray:
        raise TypeError(
            "out is not for a Dask array; store the result with dask.array.store"
        )
    if len(results) == 1:
        out = [out]
    elif not isinstance(out, tuple | list) or len(out) != len(results):
        raise TypeError(f"out must be a tuple of {len(results)}, one for each result")
    outputs = [_checked(read(each, "out"), image, results[0]) for each in out]
    # The core compares one batch at a time, and a SimpleITK out may change its buffer.
    is_one_batch = len(image.shape) + xyz.count(-1) <= 4
    is_checked_by_core = is_one_batch and not image.image_axes
    for first, second in combinations([source, *outputs], 2):
        if second.value is image.value or (
            not is_checked_by_core and overlap(first, second)
        ):
            raise ValueError(
                "out overlaps the image or the other output; give it a buffer of its own"
            )
        if overlap_in_file(first, second):
            raise ValueError(
                "out overlaps the image or the other output, as both map the same file or shared memory; "
                "give it a file of its own"
            )
    return outputs


def _is_masked_array(operand: Operand) -> bool:
    return any([isinstance(each, MaskedArray) for each in operand.wrappers])


def _checked(output: Operand, image: Operand, result: Result) -> Operand:
    if type(output) is not type(image):
        raise TypeError(
            f"out is {output.description}, but the image is {image.description}"
        )
    if not output.can_be_out:
        raise TypeError(f"out cannot be {output.description}; take the new one")
    if output.device != image.device:
        places = [
            "the CPU" if each.device is None else f"GPU {each.device}"
            for each in (output, image)
        ]
        raise ValueError(f"out is on {places[0]}, but the image is on {places[1]}")
    if output.shape != result.shape or output.image_axes != image.image_axes:
        raise ValueError(
            f"out has {_size(output, output.shape)}, but the result has {_size(image, result.shape)}"
        )
    if output.dtype != result.dtype and output.dtype.newbyteorder("=") != result.dtype:
        raise TypeError(
            f"out is {type_name(output.dtype)}, but the result is {type_name(result.dtype)}; output_type= changes that"
        )
    if 0 in output.strides and any(
        size > 1 and not stride
        for size, stride in zip(output.shape, output.strides, strict=True)
    ):
        raise ValueError("the strides of out make its voxels overlap")
    if image.wrappers or output.wrappers:
        if _is_masked_array(output) != _is_masked_array(image):
            raise TypeError(
                "of out and the image, one is a masked array and one is not"
            )
        for wrapper, given in image.wrappers_shared_with(output):
            wrapper.check_out(given.value)
    return output


def _size(kind: Operand, shape: tuple[int, ...]) -> str:
    if not kind.image_axes:
        return f"shape {shape}"
    channels = (
        f" with {shape[-1]} channels" if len(shape) > len(kind.image_axes) else ""
    )
    return f"size {tuple(shape[axis] for axis in kind.image_axes)}{channels}"
