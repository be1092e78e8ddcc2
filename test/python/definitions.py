"""Windows, masks and missing voxels, computed from their definitions."""

import numpy as np

PADDING = {
    "nearest": "edge",
    "reflect": "symmetric",
    "mirror": "reflect",
    "wrap": "wrap",
}


def box(radius):
    return np.ones([2 * each + 1 for each in radius], bool)


def ball(radius):
    lines = np.ix_(*[np.arange(-each, each + 1) / (each + 0.5) for each in radius])
    return sum(line**2 for line in lines) <= 1


def bell(sigma, radius):
    lines = np.ix_(*[np.arange(-each, each + 1) for each in radius])
    return np.exp(-sum(line**2 for line in lines) / (2 * sigma**2))


def percentile_of(percent):
    def pick(values, weights):
        index = min(int(len(values) * percent / 100), len(values) - 1)
        return np.nan if np.isnan(values).any() else np.sort(values)[index]

    return pick


def mean_of(values, weights):
    return np.average(values, weights=weights)


def std_of(values, weights):
    return values.std(ddof=1) if len(values) > 1 else values[0] * 0


def filled(image, counted, weights, statistic, boundary="nearest", value=0):
    """The statistic of the counted voxels in each window, and whether there were any."""
    margins = [(size // 2,) * 2 for size in weights.shape]

    def windows(array, beyond):
        if boundary in PADDING:
            padded = np.pad(array, margins, PADDING[boundary])
        else:
            padded = np.pad(array, margins, constant_values=beyond)
        return np.lib.stride_tricks.sliding_window_view(padded, weights.shape)

    values = windows(image.astype(float), value)
    enters = windows(counted, boundary == "constant") & (weights > 0)
    result, has_any = np.zeros(image.shape), np.zeros(image.shape, bool)
    for at in np.ndindex(image.shape):
        if enters[at].any():
            result[at] = statistic(values[at][enters[at]], weights[enters[at]])
            has_any[at] = True
    return result, has_any


def filtered(image, weights, statistic, mask=True, outside=None, nan=None, **edge):
    missing = np.isnan(image) & (nan == "omit")
    counted = (np.asarray(mask) > 0) & ~missing
    result, has_any = filled(image, counted, weights, statistic, **edge)
    usual = np.where(missing, image, 0) if statistic is std_of else image
    result = np.where(has_any, result, usual)
    others = {None: usual, "keep": image, "fill": result}.get(outside, outside)
    return np.where(counted, result, others)
