#!/usr/bin/env python3
"""Measures displacement and strain along x in a series of speckle pictures.

Needs SimpleITK and Matplotlib.
"""

import argparse
from pathlib import Path
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
import SimpleITK as sitk

import voxfilt


def read(path: str) -> Any:
    return sitk.ReadImage(path, sitk.sitkFloat32)


def draw(reference: Any, tracks: voxfilt.Tracks, picture: Path) -> None:
    (x, column), (y, row) = (
        np.unique(each, return_inverse=True) for each in tracks.points.T
    )
    # A mask leaves holes in the grid.
    dx, exx = np.full((2, len(tracks.status), len(y), len(x)), np.nan)
    dx[:, row, column] = tracks.displacement[..., 0]
    exx[:, row, column] = 100 * tracks.strain[..., 0, 0]
    figure, panels = plt.subplots(3, figsize=(10, 8), sharex=True, layout="constrained")
    maps = {"displacement along x, pixels": dx[-1], "strain along x, %": exx[-1]}
    for panel, (title, values) in zip(panels[:2], maps.items(), strict=True):
        limit = np.nanpercentile(abs(values), 99)
        panel.imshow(sitk.GetArrayViewFromImage(reference), "gray", aspect="auto")
        shown = panel.pcolormesh(x, y, values, cmap="RdBu_r", vmin=-limit, vmax=limit)
        panel.set(title=f"Last frame: {title}", ylabel="y, pixels")
        figure.colorbar(shown, pad=0.01)
    for frame, values in enumerate(exx, 1):
        panels[2].plot(x, np.nanmean(values, 0), label=f"frame {frame}")
    panels[2].set(
        title="Strain along x, %: the mean of each column", xlabel="x, pixels"
    )
    panels[2].legend()
    figure.savefig(picture, dpi=120)


def main() -> voxfilt.Tracks:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("reference", help="the picture at rest")
    parser.add_argument("frames", nargs="+", help="the deformed ones, in order")
    parser.add_argument("--grid", type=int, default=10, help="pixels between points")
    parser.add_argument("--mask", help="a picture that is above 0 on the specimen")
    parser.add_argument("--picture", type=Path, default="strain_series.png")
    given = parser.parse_args()

    reference = read(given.reference)
    # Each frame is read when its turn comes, so the series need not fit in memory.
    frames = map(read, given.frames)
    # As an array it is matched by index, whatever dpi its file states.
    mask = sitk.GetArrayFromImage(read(given.mask)) if given.mask else None
    tracks = voxfilt.track(reference, frames, grid=given.grid, mask=mask, strain=True)

    for path, status in zip(given.frames, tracks.status, strict=True):
        print(f"{path}: {np.sum(status == 'ok')} of {len(status)} points tracked")
    print(tracks.summary())
    draw(reference, tracks, given.picture)
    return tracks


if __name__ == "__main__":
    main()
