"""Filters a Dask array chunk by chunk. Each chunk knows its place in the whole image, so no edge is padded."""

import operator
import os
import sys
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from itertools import accumulate, pairwise, product
from typing import Any, NamedTuple

import dask
import dask.array as da
import numpy as np
from dask.array.chunk import getitem
from dask.base import tokenize
from dask.highlevelgraph import HighLevelGraph

from . import _machine, _masks
from ._axes import Frame, in_xyz
from ._kinds import Operand, read
from ._kinds.arrays import DaskArray
from ._kinds.operand import Result
from ._plans import Plan, SideInput, plan_for
from ._run import Call, execute, in_core_type
from ._steps import Steps


class _Span(NamedTuple):
    """Along one axis, a part of the output and the input that it depends on."""

    start: int
    size: int
    input_start: int
    input_size: int


def _span(plan: Plan, axis: int, start: int, end: int, index: int = 0) -> _Span:
    first, shape = [0] * len(plan.result.shape), [1] * len(plan.result.shape)
    first[axis], shape[axis] = start, end - start
    input_starts, input_shape = plan.input_box(index, (*first,), (*shape,))
    return _Span(start, end - start, input_starts[axis], input_shape[axis])


def _cuts(plan: Plan, axis: int, sizes: Sequence[int]) -> list[int]:
    """Each chunk of the output lies on one of the input, but for what the shape adds or takes at the ends."""
    length, origin = plan.result.shape[axis], plan.result.origin[axis]
    inner = {cut - origin for cut in accumulate(sizes)} - {-origin, sum(sizes) - origin}
    return [0, *sorted(cut for cut in inner if 0 < cut < length), length]


def _spans(plan: Plan, axis: int, cuts: Sequence[int]) -> list[_Span]:
    """Joins chunks that would be mostly overlap, or that need the same input, as under wrap."""
    spans: list[_Span] = []
    for start, end in pairwise(cuts):
        span = _span(plan, axis, start, end)
        if spans and (
            spans[-1].input_size > 2 * spans[-1].size or spans[-1][2:] == span[2:]
        ):
            span = _span(plan, axis, spans.pop().start, end)
        spans.append(span)
    return spans


def _read_chunk(block: Any) -> Operand:
    chunk = read(block, "a chunk")
    if chunk.mask is not None:
        raise TypeError(
            "a chunk has masked voxels, but its Dask array does not say so; give it a masked array as its meta"
        )
    return chunk


def _joined(parts: Sequence[Any], axis: int) -> Any:
    chunks = [_read_chunk(each) for each in parts]
    joined = np.concatenate([each.value for each in chunks], axis)
    return chunks[0].wrapped(
        joined, Result(joined.shape, joined.dtype, (0,) * joined.ndim)
    )


def _overlapped(array: Any, axis: int, spans: Sequence[_Span]) -> Any:
    """Has one chunk along the axis for each span, which holds its input."""
    edges = [0, *accumulate(array.chunks[axis])]
    wanted = [(span.input_start, span.input_start + span.input_size) for span in spans]
    if wanted == list(pairwise(edges)):
        return array
    token = tokenize(array.name, axis, wanted)
    name = f"voxfilt-overlap-{token}"
    chunks = list(array.chunks)
    chunks[axis] = tuple(span.input_size for span in spans)
    join = partial(_joined, axis=axis)

    tasks: dict[tuple[Any, ...], Any] = {}
    for block in product(*(range(len(sizes)) for sizes in chunks)):
        start, end = wanted[block[axis]]
        parts = []
        for source in range(bisect_right(edges, start) - 1, bisect_left(edges, end)):
            key = (array.name, *block[:axis], source, *block[axis + 1 :])
            first, last = edges[source : source + 2]
            if first < start or end < last:
                # A task of its own, so that only this part travels between workers.
                cut = slice(max(start - first, 0), end - first)
                whole, key = key, (f"voxfilt-part-{token}", *block, source)
                tasks[key] = (getitem, whole, (*[slice(None)] * axis, cut))
            parts.append(key)
        tasks[name, *block] = (join, parts)
    graph = HighLevelGraph.from_collections(name, tasks, [array])
    return da.Array(graph, name, chunks, meta=array)


def chunked_like(image: Operand, mask: Operand, place: SideInput) -> Operand:
    """A mask in memory is cut too, so that no task needs all of it."""
    if type(mask) is DaskArray:
        return mask
    chunks = tuple(image.value.chunksize[axis] for axis in place.axes)
    return read(da.from_array(mask.on_host(), chunks), "the mask")


def _overlap_in_chunk(index: int, planned: tuple[Any, ...], block: Any) -> int:
    return _masks.overlap_in(plan_for(*planned).masks[index], block)


def largest_overlap(call: Call, index: int) -> int:
    """Every window lies within some chunk and its margin, and these are counted one by one."""
    place, mask = call.plan.masks[index], call.masks[index].value
    planned = call.steps, call.frame, call.source.dtype, _machine.DEFAULT_HARDWARE
    margins = tuple(place.window[axis] // 2 for axis in place.axes)
    blocks = da.overlap.overlap(mask, margins, "none").to_delayed().flat
    count = dask.delayed(partial(_overlap_in_chunk, index, planned))
    return int(max(dask.compute(*map(count, blocks))))


def _threads_of_worker() -> int | None:
    """A cluster's worker may share its machine. Within a process, all calls share one pool."""
    try:
        return int(sys.modules["distributed"].get_worker().state.nthreads)
    except (KeyError, ValueError):
        return None


@dataclass(frozen=True)
class _ChunkFilter:
    """Holds plain values, from which each worker makes its own plan."""

    steps: Steps
    frame: Frame
    dtype: np.dtype[Any]
    result_type: np.dtype[Any]
    backend: str | None
    threads: int | None
    devices: tuple[int, ...] | None
    gpu_memory: int | str | None

    def __call__(self, spans: Sequence[_Span], block: Any, *mask_blocks: Any) -> Any:
        """Gives one array, or a pair of them."""
        chunk = _read_chunk(block)
        starts, shape, input_starts, input_shape = zip(*spans, strict=True)
        if (chunk.shape, chunk.dtype.name) != (input_shape, self.dtype.name):
            raise ValueError(
                f"a chunk with its overlap is {chunk.dtype.name} of shape {chunk.shape}, "
                f"but its Dask array says {self.dtype.name} of shape {input_shape}"
            )
        gpus = _machine.gpus(self.devices, self.gpu_memory, chunk.device)
        threads = self.threads
        if share := _threads_of_worker():
            # Dask sets OMP_NUM_THREADS to 1 for libraries whose tasks each start threads. Ours share a pool.
            threads = threads or share
            gpus = (*gpus[:2], min(max(threads, share), os.cpu_count() or 1))
        steps, source = in_core_type(self.steps, chunk, "a chunk")
        plan = plan_for(steps, self.frame, source.dtype, gpus)
        result = Result(shape, self.result_type, plan.result.origin)
        outputs = [chunk.new(result) for _ in plan.results]
        masks = [_masks.beside(each, chunk) for each in mask_blocks]
        boxes = [plan.input_box(i, starts, shape) for i in range(1 + len(masks))]
        voxels = map(_masks.spread, masks, plan.masks, [box[1] for box in boxes[1:]])
        firsts = [box[0] for box in boxes] + [starts] * len(outputs)
        places = tuple(
            (xyz, extent, in_xyz(xyz, first, 0))
            for (xyz, extent, _), first in zip(plan.places, firsts, strict=True)
        )
        watch = _machine.watch(self.backend, threads, chunk.stream(), None)
        _machine.record(execute(plan, source, voxels, outputs, places, watch))
        values = tuple(chunk.wrapped(each.value, result) for each in outputs)
        return values if len(values) > 1 else values[0]


def _overlapped_mask(call: Call, index: int, spans: Sequence[Sequence[_Span]]) -> Any:
    mask, span = call.masks[index].value, partial(_span, call.plan, index=index + 1)
    place = call.plan.masks[index]
    for own, axis in enumerate(place.axes):
        reaches = [span(axis, s.start, s.start + s.size) for s in spans[axis]]
        if axis in place.repeated:
            reaches = [_Span(s.start, s.size, 0, 1) for s in reaches]
        mask = _overlapped(mask, own, reaches)
    return mask


def _filtered(call: Call, array: Any, spans: Sequence[Sequence[_Span]]) -> list[Any]:
    """Each output, with a chunk for each of the overlapped array's."""
    options = call.options
    chunk_filter = _ChunkFilter(
        call.steps,
        call.frame,
        array.dtype,
        call.results[0].dtype,
        options.get("backend"),
        options.get("threads"),
        None if options.get("devices") is None else call.gpus[0],
        options.get("gpu_memory"),
    )
    inputs = [
        array,
        *[_overlapped_mask(call, i, spans) for i in range(len(call.masks))],
    ]
    axes = [range(array.ndim), *[each.axes for each in call.plan.masks]]
    token = tokenize([each.name for each in inputs], spans, vars(chunk_filter))
    name = f"voxfilt-{call.steps[-1].name}-{token}"
    blocks = list(product(*map(range, array.numblocks)))
    tasks = {}
    for block, place in zip(blocks, product(*spans), strict=True):
        keys = [
            (inputs[i].name, *[block[a] for a in own]) for i, own in enumerate(axes)
        ]
        tasks[name, *block] = (partial(chunk_filter, place), *keys)
    graph = HighLevelGraph.from_collections(name, tasks, inputs)
    chunks = [tuple(span.size for span in each) for each in spans]
    as_array = partial(da.Array, chunks=chunks, dtype=call.results[0].dtype, meta=array)
    whole = as_array(graph, name)
    if len(call.results) == 1:
        return [whole]

    def output(index: int) -> Any:
        own = f"voxfilt-result{index}-{token}"
        picks = {(own, *at): (operator.itemgetter(index), (name, *at)) for at in blocks}
        return as_array(HighLevelGraph.from_collections(own, picks, [whole]), own)

    return list(map(output, range(len(call.results))))


def filter_lazily(call: Call) -> list[Any]:
    if call.options.get("progress") is not None:
        raise TypeError("progress is not for a Dask array; use Dask's own diagnostics")
    array = call.voxels.value
    read(array._meta, "a chunk of the image")
    cuts = [_cuts(call.plan, *each) for each in enumerate(array.chunks)]
    spans = [_spans(call.plan, *each) for each in enumerate(cuts)]
    for axis, each in enumerate(spans):
        array = _overlapped(array, axis, each)
    chunks = tuple(tuple(np.diff(each).tolist()) for each in cuts)
    return [
        each.rechunk(chunks, method="tasks") for each in _filtered(call, array, spans)
    ]
