"""Speckle that moves by a known shift, for the scripts that time tracking."""

import numpy as np
from numpy.typing import NDArray

SPOT_SIGMA = 1.1


class Speckle:
    """Blurred noise of 12 bits, as fine as that of `voxfilt bench`. It wraps around."""

    def __init__(self, width: int, height: int) -> None:
        self.shape = (height, width)
        self.along_x = 2 * np.pi * np.fft.rfftfreq(width)
        self.along_y = 2 * np.pi * np.fft.fftfreq(height)[:, np.newaxis]
        blur = np.exp(-(SPOT_SIGMA**2) * (self.along_x**2 + self.along_y**2) / 2)
        spectrum = blur * np.fft.rfft2(np.random.default_rng(1).normal(size=self.shape))
        self.spectrum = spectrum * 400 / np.fft.irfft2(spectrum, self.shape).std()

    def moved_by(self, dx: float, dy: float) -> NDArray[np.float32]:
        turn = np.exp(-1j * dx * self.along_x) * np.exp(-1j * dy * self.along_y)
        pixels = 2048 + np.fft.irfft2(self.spectrum * turn, self.shape)
        return np.asarray(np.clip(pixels, 0, 4095), np.float32)
