#!/usr/bin/env python3
"""Maps the texture inside a mask as its local standard deviation. Needs SimpleITK and Matplotlib."""

import argparse
from pathlib import Path
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
import SimpleITK as sitk
from numpy.typing import NDArray

import voxfilt


def body_of(image: Any) -> Any:
    """What is brighter than the background, without specks and small holes."""
    bright = sitk.OtsuThreshold(image, 0, 1)
    tidy = voxfilt.Chain().closing(2, window="ball").opening(2, window="ball")
    return tidy(bright, axes=(0, 1))


def draw(
    image: NDArray[Any],
    inside: NDArray[Any],
    textures: dict[str, NDArray[Any]],
    picture: Path,
) -> None:
    """The slice that holds most of the mask, with a margin around that."""
    at = inside.sum((1, 2)).argmax() if inside.ndim == 3 else ...
    spans = [np.s_[max(i.min() - 10, 0) : i.max() + 11] for i in inside[at].nonzero()]
    part = (at, *spans)
    figure, (left, *others) = plt.subplots(1, 3, figsize=(13, 4.8), layout="compressed")
    left.imshow(image[part], cmap="gray", vmax=np.percentile(image[part], 99.9))
    left.contour(inside[part], [0.5], colors="cyan", linewidths=0.8)
    left.set_title("Image and mask")
    top = max(np.percentile(each[at][inside[at]], 99) for each in textures.values())
    colours = plt.get_cmap("magma").with_extremes(bad="0.3")
    for panel, (title, texture) in zip(others, textures.items(), strict=True):
        shown = panel.imshow(texture[part], cmap=colours, vmin=0, vmax=top)
        panel.set_title(title)
    figure.colorbar(shown, label="standard deviation, in grey levels")
    for panel in (left, *others):
        panel.set_axis_off()
    figure.savefig(picture, dpi=120)


def main() -> NDArray[Any]:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("image", help="a grey picture or volume")
    parser.add_argument("--mask", help="a label map; by default, all that is bright")
    parser.add_argument("--radius", type=int, default=1, help="in voxels")
    parser.add_argument("--picture", type=Path, default="texture_map.png")
    given = parser.parse_args()

    image = sitk.ReadImage(given.image, sitk.sitkFloat32)
    mask = sitk.ReadImage(given.mask) if given.mask else body_of(image)
    inside = sitk.GetArrayFromImage(mask) > 0
    if not inside.any():
        parser.error("the mask is empty")

    # Without the mask, the step at the region's border counts as texture.
    plain = voxfilt.std(image, given.radius)
    masked = voxfilt.std(image, given.radius, mask=mask, outside=np.nan)

    textures: dict[str, NDArray[Any]] = {
        "Texture without the mask": sitk.GetArrayFromImage(plain),
        "Texture within the mask": sitk.GetArrayFromImage(masked),
    }
    for title, texture in textures.items():
        print(f"{title}: {texture[inside].mean():.1f} on average over the region")
    draw(sitk.GetArrayFromImage(image), inside, textures, given.picture)
    return texture


if __name__ == "__main__":
    main()
