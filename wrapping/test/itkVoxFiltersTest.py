"""The image filters from `import itk`, against SciPy."""

import unittest
from pathlib import Path

import itk
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.testing import assert_allclose, assert_array_equal
from scipy import ndimage, signal

Vox = itk.VoxEnums


def setUpModule():
    # As in most programs, a stock filter comes first and picks the threader for all.
    itk.MeanImageFilter.New()


def noise(*shape, dtype=np.float32):
    return np.random.default_rng(shape).uniform(0, 255, shape).astype(dtype)


def assert_close(actual, expected, tolerance=1e-3):
    assert_allclose(np.asarray(actual), expected, rtol=0, atol=tolerance)


def valid_correlation(pixels, pattern, mask=None):
    """Pearson's coefficient wherever a 2D pattern fits."""
    used = np.ones(pattern.shape, bool) if mask is None else mask > 0
    windows = sliding_window_view(pixels, pattern.shape)
    return [[np.corrcoef(w[used], pattern[used])[0, 1] for w in row] for row in windows]


class EachDimension:
    shape: tuple[int, ...]

    def setUp(self):
        self.dimension = len(self.shape)
        self.pixels = noise(*self.shape)
        self.image = itk.image_from_array(self.pixels)
        # ITK lists x first, and NumPy last.
        self.radius = [2, 1, 0][: self.dimension]
        self.box = [2 * radius + 1 for radius in reversed(self.radius)]

    def local(self, statistic, **edge):
        pixels = self.pixels.astype(float)
        return ndimage.generic_filter(pixels, statistic, self.box, **edge)

    def test_median(self):
        for pixels in self.pixels, self.pixels.astype(np.uint8):
            median = itk.vox_median_image_filter(itk.image_from_array(pixels), radius=1)
            self.assertEqual(median.dtype, pixels.dtype)
            assert_array_equal(median, ndimage.median_filter(pixels, 3, mode="nearest"))

    def test_median_as_an_object(self):
        self.image.SetSpacing(0.25)
        median = itk.VoxMedianImageFilter.New(self.image)
        median.SetPhysicalRadius([0.25 * radius for radius in self.radius])
        median.SetBoundary(Vox.Boundary_Mirror)
        median.SetBackend(Vox.Backend_CPU)
        median.Update()
        expected = ndimage.median_filter(self.pixels, self.box, mode="mirror")
        assert_array_equal(median.GetOutput(), expected)
        self.assertEqual(list(median.GetRadius()), self.radius)
        self.assertEqual(median.GetBackendUsed(), Vox.Backend_CPU)

    def test_a_minimum_inside_a_mask(self):
        inside = self.pixels > 100
        result = itk.vox_local_rank_image_filter(
            self.image,
            rank_filter=Vox.RankFilter_Minimum,
            radius=self.radius,
            mask_image=itk.image_from_array(inside.astype(np.uint8)),
            outside_value=-1,
        )
        minima = ndimage.minimum_filter(np.where(inside, self.pixels, np.inf), self.box)
        assert_array_equal(result, np.where(inside, minima, -1))

    def test_dilation(self):
        ball = itk.FlatStructuringElement[self.dimension].Ball(2)
        assert_array_equal(
            itk.vox_grayscale_dilate_image_filter(self.image, kernel=ball),
            itk.grayscale_dilate_image_filter(self.image, kernel=ball),
        )

    def test_the_stock_back_end(self):
        median = itk.VoxMedianImageFilter.New(self.image, backend=Vox.Backend_Stock)
        median.Update()
        self.assertEqual(median.GetBackendUsed(), Vox.Backend_Stock)
        self.assertIn("stock", median.GetMethodUsed())
        assert_array_equal(median.GetOutput(), itk.median_image_filter(self.image))

    def test_statistics_in_place_of_the_stock_ones(self):
        nearest, cropped = {"mode": "nearest"}, {"mode": "constant", "cval": np.nan}
        for function, statistic, edge in [
            (itk.vox_mean_image_filter, np.mean, nearest),
            (itk.vox_noise_image_filter, lambda v: np.std(v, ddof=1), nearest),
            (itk.vox_box_mean_image_filter, np.nanmean, cropped),
            (itk.vox_box_sigma_image_filter, lambda v: np.nanstd(v, ddof=1), cropped),
        ]:
            with self.subTest(function.__name__):
                result = function(self.image, radius=self.radius)
                assert_close(result, self.local(statistic, **edge))

    def test_local_statistics(self):
        self.image.SetSpacing(0.25)
        physical = [0.25 * radius for radius in self.radius]
        size = itk.Size[self.dimension](self.radius)
        for radius in self.radius, size, physical:
            mean, sigma = itk.vox_local_statistics_image_filter(
                self.image,
                radius=radius,
                use_image_spacing=radius is physical,
                boundary=Vox.Boundary_Wrap,
                delta_degrees_of_freedom=0,
            )
            assert_close(mean, self.local(np.mean, mode="wrap"))
            assert_close(sigma, self.local(np.std, mode="wrap"))

    def test_gaussian_of_an_array_of_integers(self):
        pixels = self.pixels.astype(np.uint8)
        sigma = [1.5, 0.75, 1][: self.dimension]
        blurred = itk.vox_gaussian_image_filter(
            pixels, sigma=sigma, kernel_radius=3, boundary=Vox.Boundary_Reflect
        )
        self.assertEqual(blurred.dtype, np.float32)
        expected = ndimage.gaussian_filter(pixels, sigma[::-1], output=float, radius=3)
        assert_close(blurred, expected)

    def test_discrete_gaussian(self):
        assert_close(
            itk.vox_discrete_gaussian_image_filter(self.image, variance=2.0),
            itk.discrete_gaussian_image_filter(self.image, variance=2.0),
        )

    def test_convolution(self):
        kernel = noise(*self.box) / 2000
        for method in Vox.Method_Direct, Vox.Method_FFT:
            result = itk.vox_convolution_image_filter(
                self.image,
                kernel_image=itk.image_from_array(kernel),
                shape=Vox.Shape_Full,
                boundary=Vox.Boundary_Constant,
                method=method,
            )
            assert_close(result, signal.convolve(self.pixels.astype(float), kernel))

    def test_chain(self):
        pixels = self.pixels.astype(np.uint8)
        image = itk.image_from_array(pixels)
        Bytes, Floats = type(image), type(self.image)
        median = itk.VoxMedianImageFilter[Bytes, Bytes].New(radius=1)
        gaussian = itk.VoxGaussianImageFilter[Bytes, Floats].New(sigma=1.5)
        medians = ndimage.median_filter(pixels, 3, mode="nearest")
        expected = ndimage.gaussian_filter(medians, 1.5, output=float, mode="nearest")

        chain = itk.VoxChainImageFilter[Bytes, Floats].New(image)
        chain.AddStep(median)
        chain.AddStep(gaussian)
        chain.Update()
        assert_close(chain.GetOutput(), expected)

        run = itk.vox_chain_image_filter
        both = run(image, steps=[median, gaussian], ttype=(Bytes, Floats))
        assert_close(both, expected)
        assert_array_equal(run(image, steps=[median]), medians)
        with self.assertRaisesRegex(RuntimeError, "one of Voxfilt's image filters"):
            chain.AddStep(itk.MedianImageFilter[Floats, Floats].New())


class Plane(EachDimension, unittest.TestCase):
    shape = (17, 23)


class Volume(EachDimension, unittest.TestCase):
    shape = (7, 9, 11)


class Correlation(unittest.TestCase):
    pixels = noise(24, 31)
    pattern = pixels[8:13, 11:18].copy()
    mask = (noise(5, 7) > 60).astype(np.uint8)

    def test_template_matching_and_its_peaks(self):
        image = itk.image_from_array(self.pixels)
        image.SetOrigin([100, 200])
        matcher = itk.VoxTemplateMatchingImageFilter.New(image)
        matcher.SetTemplateImage(itk.image_from_array(self.pattern))
        matcher.SetMaximumNumberOfPeaks(3)
        matcher.SetPeakSeparation([4, 4])
        matcher.Update()
        expected = valid_correlation(self.pixels, self.pattern)
        assert_close(matcher.GetOutput(), expected, 1e-5)
        self.assertEqual(matcher.GetNumberOfPeaks(), 3)
        self.assertAlmostEqual(matcher.GetPeakScore(0), 1, 5)
        assert_close(list(matcher.GetPeakIndex(0)), [14, 10], 0.2)
        assert_close(list(matcher.GetPeakPoint(0)), [114, 210], 0.2)
        self.assertEqual(list(matcher.GetPeakRegion(0).GetIndex()), [11, 8])
        with self.assertRaisesRegex(RuntimeError, "peak"):
            matcher.GetPeakScore(3)

    def test_masked_template_matching(self):
        scores = itk.vox_template_matching_image_filter(
            self.pixels, template_image=self.pattern, template_mask_image=self.mask
        )
        expected = valid_correlation(self.pixels, self.pattern, self.mask)
        assert_close(scores, expected, 1e-5)

    def test_normalized_correlation(self):
        template = itk.ImageKernelOperator[itk.F, 2]()
        template.SetImageKernel(itk.image_from_array(self.pattern))
        template.CreateToRadius([3, 2])
        scores = itk.vox_normalized_correlation_image_filter(
            self.pixels, template=template
        )
        expected = valid_correlation(self.pixels, self.pattern)
        assert_close(scores[2:-2, 3:-3], expected, 1e-5)

    def test_fft_correlation(self):
        scores = itk.vox_fft_normalized_correlation_image_filter(
            self.pixels, self.pattern
        )
        expected = valid_correlation(self.pixels, self.pattern)
        assert_close(scores[4:-4, 6:-6], expected, 1e-5)

    def test_masked_fft_correlation(self):
        scores = itk.vox_masked_fft_normalized_correlation_image_filter(
            fixed_image=self.pixels,
            moving_image=self.pattern,
            moving_image_mask=self.mask.astype(np.float32),
        )
        expected = valid_correlation(self.pixels, self.pattern, self.mask)
        assert_close(scores[4:-4, 6:-6], expected, 1e-5)


class Pipeline(unittest.TestCase):
    image = itk.image_from_array(noise(17, 23))

    def test_between_stock_filters(self):
        source = itk.MeanImageFilter.New(self.image)
        median = itk.VoxMedianImageFilter.New(source)
        sink = itk.MeanImageFilter.New(median)
        for radius in 1, 2:
            median.SetRadius(radius)
            sink.Update()
            expected = itk.median_image_filter(source.GetOutput(), radius=radius)
            assert_array_equal(sink.GetOutput(), itk.mean_image_filter(expected))

    def test_every_filter_has_a_class_and_a_function(self):
        headers = (Path(__file__).parents[2] / "include").glob("itkVox*Filter.h")
        bases = "VoxImageToImageFilter", "VoxMaskedImageFilter", "VoxWindowImageFilter"
        names = {header.stem[3:] for header in headers}.difference(bases)
        functions = [getattr(itk, f) for f in dir(itk) if f.startswith("vox_")]
        self.assertCountEqual(
            [function.process_object for function in functions],
            [getattr(itk, name) for name in names],
        )

    def test_the_report(self):
        median = itk.VoxMedianImageFilter.New(self.image, backend=Vox.Backend_CPU)
        self.assertIsNone(median.GetReport()["method"])
        median.SetNumberOfWorkUnits(1)
        median.Update()
        report = median.GetReport()
        self.assertEqual(report["backend"], Vox.Backend_CPU)
        self.assertEqual(report["method"], median.GetMethodUsed())
        self.assertEqual((report["threads"], report["bytes_uploaded"]), (1, 0))

    def test_progress(self):
        median = itk.VoxMedianImageFilter.New(self.image)
        seen = []
        median.AddObserver(
            itk.ProgressEvent(), lambda: seen.append(median.GetProgress())
        )
        median.Update()
        self.assertEqual(seen[-1], 1)

    def test_a_bad_setting_raises(self):
        with self.assertRaisesRegex(RuntimeError, "sigma"):
            itk.vox_gaussian_image_filter(self.image, sigma=-1.0)
        with self.assertRaisesRegex(RuntimeError, "radius along axis 0 is -1"):
            itk.vox_median_image_filter(self.image, radius=-1)


if __name__ == "__main__":
    unittest.main()
