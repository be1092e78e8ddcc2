"""Which of an image's metadata is no longer true of a result."""

import re
from collections.abc import Mapping
from enum import Flag, auto
from typing import Any


class Change(Flag):
    """How a result differs from its image."""

    # Of every result.
    VOXELS = auto()
    # Values are blended, so they no longer name classes.
    LABELS = auto()
    # Values leave the image's range, as a std's do.
    SCALE = auto()
    UNITS = auto()
    TYPE = auto()
    # The size or the first voxel's place.
    GRID = auto()


# DICOM's tags and NIfTI's fields as ITK names them, Slicer's segments, and the CF conventions' attributes.
_OUTDATED_KEYS = {
    Change.VOXELS: r"0002\|0003|0008\|0018|0028\|010[6-9]|glm(in|ax)|Segment\d+_Extent|actual_range",
    Change.LABELS: r"Segment(\d+|ation)_.*|flag_(values|masks|meanings)",
    Change.SCALE: r"0028\|(010[0-3]|012[01]|105[0-35])|cal_m(in|ax)|scl_(slope|inter)|valid_(min|max|range)|standard_name",
    Change.UNITS: r"0028\|1054|0054\|1001|7053\|100[09]|units",
    Change.TYPE: r"datatype|bitpix|scl_(slope|inter)",
    Change.GRID: r"0020\|(0032|1041)|0028\|00(08|10|11)|dim\[\d\]|qoffset_.|srow_.|qto_xyz|slice_(start|end|code|duration)",
}
# NIfTI's statistics and labels. Its other intents tell how the axes are laid out.
_OUTDATED_INTENTS = {
    **dict.fromkeys(map(str, range(2, 25)), Change.SCALE),
    **dict.fromkeys(["1002", "1003"], Change.LABELS),
}


def outdated_keys(metadata: Mapping[Any, Any], changes: Change) -> list[Any]:
    patterns = [keys for change, keys in _OUTDATED_KEYS.items() if change in changes]
    intent = _OUTDATED_INTENTS.get(str(metadata.get("intent_code")))
    if intent and intent in changes:
        patterns.append("intent_.*")
    pattern = re.compile("|".join(patterns))
    return [key for key in metadata if pattern.fullmatch(str(key))]


def still_true(metadata: Mapping[Any, Any], changes: Change) -> dict[Any, Any]:
    outdated = set(outdated_keys(metadata, changes))
    return {key: value for key, value in metadata.items() if key not in outdated}
