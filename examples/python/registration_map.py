#!/usr/bin/env python3
"""Maps where two registered volumes disagree, by their local correlation. Needs SimpleITK and Matplotlib."""

import argparse
from pathlib import Path
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
import SimpleITK as sitk
from numpy.typing import NDArray

import voxfilt


def badly_registered(fixed: Any) -> Any:
    """A copy with other brightness and shading, in which one spot is off by up to 4 voxels along x."""
    z, y, x = np.indices(fixed.GetSize()[::-1]) / np.reshape(
        fixed.GetSize()[::-1], (3, 1, 1, 1)
    )
    bump = np.exp(-(((x - 0.38) ** 2 + (y - 0.55) ** 2 + (z - 0.5) ** 2) / 0.008))
    step = np.reshape(fixed.GetDirection(), (3, 3))[:, 0] * fixed.GetSpacing()[0]
    field = sitk.GetImageFromArray(4 * bump[..., None] * step, isVector=True)
    field.CopyInformation(fixed)
    warped = sitk.Resample(fixed, sitk.DisplacementFieldTransform(field))
    moving = sitk.GetImageFromArray(sitk.GetArrayFromImage(warped) * (0.5 + y) + 200)
    moving.CopyInformation(fixed)
    return moving


def draw(
    fixed: NDArray[Any], moving: NDArray[Any], scores: NDArray[Any], picture: Path
) -> None:
    """The slice with the most disagreement."""
    at = np.nansum(1 - scores, (1, 2)).argmax()
    figure, panels = plt.subplots(1, 3, figsize=(13, 4.8), layout="compressed")
    for panel, title, image in zip(
        panels[:2], ("Fixed", "Moving"), (fixed, moving), strict=True
    ):
        panel.imshow(image[at], cmap="gray", vmax=np.percentile(image[at], 99.9))
        panel.set_title(f"{title}, slice {at}")
    colours = plt.get_cmap("magma_r").with_extremes(bad="0.3")
    shown = panels[2].imshow(scores[at], cmap=colours, vmin=0, vmax=1)
    panels[2].set_title("Where they disagree")
    figure.colorbar(shown, label="local correlation", extend="min")
    for panel in panels:
        panel.set_axis_off()
    figure.savefig(picture, dpi=120)


def main() -> NDArray[Any]:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("fixed", help="a grey volume")
    parser.add_argument(
        "moving",
        nargs="?",
        help="another, resampled onto its grid; by default a copy with one spot displaced",
    )
    parser.add_argument("--radius", type=float, default=4, help="in millimetres")
    parser.add_argument("--picture", type=Path, default="registration_map.png")
    given = parser.parse_args()

    fixed = sitk.ReadImage(given.fixed, sitk.sitkFloat32)
    if fixed.GetDimension() != 3:
        parser.error("the fixed image is no volume")
    moving = sitk.ReadImage(given.moving) if given.moving else badly_registered(fixed)

    # The noise of a background never correlates, however good the registration.
    tidy = voxfilt.Chain().closing(3, window="ball").opening(3, window="ball")
    body = tidy(sitk.OtsuThreshold(fixed, 0, 1), axes=(0, 1))
    try:
        correlation = voxfilt.local_ncc(
            fixed, moving, given.radius, units="mm", mask=body, outside=np.nan
        )
    except ValueError as error:
        parser.error(str(error))

    scores: NDArray[Any] = sitk.GetArrayFromImage(correlation)
    share = np.mean(scores[~np.isnan(scores)] < 0.7)
    print(f"{share:.2%} of the body has a local correlation under 0.7")
    arrays = sitk.GetArrayFromImage(fixed), sitk.GetArrayFromImage(moving)
    draw(*arrays, scores, given.picture)
    return scores


if __name__ == "__main__":
    main()
