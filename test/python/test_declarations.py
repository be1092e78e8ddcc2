"""The signatures are written out, and must say what the core declares."""

from inspect import signature
from typing import Literal, get_args, get_origin

import numpy as np
import pytest

import voxfilt
from voxfilt._steps import _CORE_NAMES, declaration

FILTERS = [name for name in vars(voxfilt.Chain) if not name.startswith("_")]
# Python counts the first itself. The others serve voxfilt.sitk and files.
NOT_OFFERED = "max_overlap foreground background safe_border padding padding_limit other_padding other_padding_limit".split()
IMAGE = np.arange(48.0).reshape(6, 8)


def assert_as_declared(function, operation):
    own = signature(function).parameters
    declared = {each.keyword: each for each in declaration(operation)[0].values()}
    for keyword in NOT_OFFERED + ["form"] * (operation == "percentile"):
        declared.pop(keyword, None)
    for keyword, parameter in declared.items():
        default = own[keyword].default
        if default not in (None, own[keyword].empty):
            assert str(default) == parameter.default or not (
                default or parameter.default
            ), keyword
    return own.keys() - declared.keys()


@pytest.mark.parametrize("name", FILTERS)
def test_a_filter_has_the_declared_parameters_and_its_step_no_options(name):
    function = getattr(voxfilt, name)
    others = assert_as_declared(function, _CORE_NAMES.get(name, name))
    assert others <= {"image", "units", "out", "options"}
    needed = {
        "despeckle": {"threshold": 1},
        "local_ncc": {"radius": 1},
        "ssim": {"radius": 1, "data_range": 1},
    }.get(name, {})
    for keyword in ("out", "threads", "peaks"):
        with pytest.raises(TypeError, match=keyword):
            getattr(voxfilt.Chain(), name)(IMAGE, **needed, **{keyword: 1})


@pytest.mark.parametrize("operation", ["track", "strain"])
def test_tracking_has_the_declared_parameters(operation):
    assert "grid" in assert_as_declared(voxfilt.track, operation)


@pytest.mark.parametrize("keyword", ["method", "order", "reference", "strain_form"])
def test_the_annotations_list_the_declared_choices(keyword):
    annotation = signature(voxfilt.track).parameters[keyword].annotation
    assert get_origin(annotation) is Literal
    with pytest.raises(ValueError) as raised:
        voxfilt.track(IMAGE, IMAGE, grid=2, **{keyword: "other"})
    assert str(raised.value).endswith(", ".join(map(repr, get_args(annotation))))


@pytest.mark.parametrize(
    "cause, name, keywords",
    [
        ("either truncate or radius", "gaussian", {"truncate": 3, "radius": 2}),
        ("max_error has no effect without form='itk'", "gaussian", {"max_error": 0.1}),
        ("max_error is 1;", "gaussian", {"form": "itk", "max_error": 1}),
        ("either kernel or taps", "convolve", {"taps": [[1], [1]]}),
        ("min_overlap is 2;", "ncc", {"min_overlap": 2}),
        (
            "mask works only with boundary='crop'",
            "ncc",
            {"mask": IMAGE, "boundary": "constant"},
        ),
    ],
)
def test_the_cores_rules_hold_as_soon_as_a_step_is_added(cause, name, keywords):
    second = 1 if name == "gaussian" else IMAGE[:2, :3]
    with pytest.raises(ValueError, match=cause):
        getattr(voxfilt, name)(IMAGE, second, **keywords)
    with pytest.raises(ValueError, match=cause):
        getattr(voxfilt.Chain(), name)(second, **keywords)


def test_a_default_that_is_spelled_out_asks_for_nothing():
    np.testing.assert_array_equal(
        voxfilt.ncc(
            IMAGE**2, IMAGE[:2], boundary="mirror", value=np.float32(0), min_overlap=0.0
        ),
        voxfilt.ncc(IMAGE**2, IMAGE[:2], boundary="mirror"),
    )
