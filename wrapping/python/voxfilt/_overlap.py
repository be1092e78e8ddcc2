"""Whether two operands share voxels: at one address, or through two mappings of a file or of shared memory."""

from itertools import product
from pathlib import Path
from types import SimpleNamespace
from typing import NamedTuple

import numpy as np

from ._kinds import Operand

_MAPPINGS = Path("/proc/self/maps")


class _Mapping(NamedTuple):
    # Its device and inode.
    file: tuple[bytes, bytes]
    # Where the file's first byte would be.
    base: int
    is_shared: bool


def overlap(first: Operand, second: Operand, shift: int = 0) -> bool:
    """As if the second lay `shift` bytes further on."""
    (begin, end), (other_begin, other_end) = first.span(), second.span()
    if end <= other_begin + shift or other_end + shift <= begin:
        return False
    if first.device is not None:
        return True
    voxels = second.on_host()
    interface = dict(
        voxels.__array_interface__, data=(voxels.ctypes.data + shift, True)
    )
    # Only its addresses are used.
    shifted = np.asarray(SimpleNamespace(__array_interface__=interface))
    return np.shares_memory(first.on_host(), shifted)


def _mappings(operand: Operand, table: list[bytes]) -> set[_Mapping]:
    begin, end = operand.span()
    found = set()
    for line in table:
        addresses, permissions, offset, device, inode, *_ = line.split()
        start, stop = (int(each, 16) for each in addresses.split(b"-"))
        if start < end and begin < stop:
            base = start - int(offset, 16)
            found.add(_Mapping((device, inode), base, permissions.endswith(b"s")))
    return found


def overlap_in_file(first: Operand, second: Operand) -> bool:
    """Only Linux tells. What is written to a private mapping reaches no other."""
    if not (second.may_be_mapped() and first.may_be_mapped() and _MAPPINGS.exists()):
        return False
    table = _MAPPINGS.read_bytes().splitlines()
    return any(
        one.file == other.file
        and other.is_shared
        and one.base != other.base
        and overlap(first, second, one.base - other.base)
        for one, other in product(_mappings(first, table), _mappings(second, table))
    )
