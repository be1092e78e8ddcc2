"""The examples, on real images."""

import runpy
import sys
from pathlib import Path

import numpy as np
import pytest
from definitions import box, filtered, std_of

sitk = pytest.importorskip("SimpleITK")
plt = pytest.importorskip("matplotlib.pyplot")
ndimage = pytest.importorskip("scipy.ndimage")

EXAMPLES = Path(__file__).parents[2] / "examples/python"


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Gives an example's result, once it has drawn a picture."""
    plt.switch_backend("agg")
    monkeypatch.chdir(tmp_path)

    def run(name, *arguments):
        monkeypatch.setattr(sys, "argv", [name, *map(str, arguments)])
        result = runpy.run_path(str(EXAMPLES / f"{name}.py"))["main"]()
        picture = plt.imread(f"{name}.png")
        assert np.mean(picture[..., :3].min(-1) < 0.9) > 0.25
        return result

    yield run
    plt.close("all")


def test_denoise_ct(run, data):
    folder = str(data / "ct_philips_axial")
    clean = run("denoise_ct", folder)
    ct = sitk.ReadImage(sitk.ImageSeriesReader.GetGDCMSeriesFileNames(folder))
    assert clean.IsSameImageGeometryAs(ct)
    assert clean.GetPixelID() == sitk.sitkInt16

    before, after = sitk.GetArrayFromImage(ct), sitk.GetArrayFromImage(clean)
    even_rod = np.s_[4:8, 270:300, 230:260]
    assert np.diff(after[even_rod]).std() < 0.6 * np.diff(before[even_rod]).std()
    assert after[even_rod].mean() == pytest.approx(before[even_rod].mean(), abs=1)

    median = ndimage.median_filter(
        before[:, 230:310, 200:280], (3, 5, 5), mode="nearest"
    )
    sigma = 0.4 / np.flip(ct.GetSpacing())
    expected = ndimage.gaussian_filter(median.astype(float), sigma, mode="nearest")
    np.testing.assert_allclose(
        after[:, 240:300, 210:270], expected[:, 10:-10, 10:-10], 0, 0.51
    )


def test_texture_map(run, data, tmp_path):
    path = data / "nrrd/brain2_image.nrrd"
    image = sitk.ReadImage(path)
    inside = ~np.isnan(run("texture_map", path))
    assert inside[11, 128, 100] and not inside[:, :5, :5].any()

    sitk.WriteImage(image > 300, tmp_path / "label.nrrd")
    texture = run("texture_map", path, "--mask", "label.nrrd")
    part, middle = sitk.GetArrayFromImage(image)[10:13, 120:130], np.s_[1, 1:-1]
    expected = filtered(part, box((1, 1, 1)), std_of, part > 300, np.nan)
    assert 0.2 < np.isnan(expected[middle]).mean() < 0.8
    np.testing.assert_allclose(texture[11, 121:129], expected[middle], 0, 0.01)


def test_registration_map_finds_the_displaced_spot(run, data):
    path = data / "nrrd/brain2_image.nrrd"
    assert np.nanmin(run("registration_map", path, path)) > 0.9999
    scores = run("registration_map", path)
    places = np.argwhere(scores < 0.7) / scores.shape
    assert len(places) > 500
    assert np.linalg.norm(places - (0.5, 0.55, 0.38), axis=1).max() < 0.2


def test_match_template_finds_the_three_nuclei(run, data, capsys):
    path = data / "tiff_timelapse/DrosophilaEmbryo_GFPHistone_0000.tif"
    peaks = run("match_template", path, 143, 79)
    assert capsys.readouterr().out.startswith("x 143.0, y 79.0: 1.000\n")

    green = sitk.GetArrayFromImage(sitk.ReadImage(path))[..., 1].astype(float)
    bright = ndimage.gaussian_filter(green, 8)
    labels, _ = ndimage.label(bright > 0.7 * bright.max())
    x, y = np.rint(peaks.position).astype(int).T
    assert len(set(labels[y, x]) - {0}) == 3


def test_strain_series_follows_the_commanded_chirp(run, data):
    folder = data / "dic_sample14"
    reference = folder / "Sample14_Reference.tif"
    deformed = folder / "Sample14_L5_Amp0.1b.tif"
    tracks = run("strain_series", reference, reference, deformed, "--grid", 14)
    assert np.all(tracks.status == "ok")
    assert np.abs(tracks.strain[0]).max() < 1e-5

    x, dx = np.loadtxt(folder / "command.csv", delimiter=",", usecols=(0, 5)).T
    at = tracks.points[:, 0]
    assert np.std(tracks.displacement[1, :, 0] - np.interp(at, x, dx)) < 0.02
    # The strain's fit flattens the short waves, further along.
    long_waves = at < 1200
    exx = np.interp(at, x, np.gradient(dx, x))[long_waves]
    error = tracks.strain[1, long_waves, 0, 0] - exx
    assert np.sqrt(np.mean(error**2)) < 0.3 * exx.std()


def test_wrong_inputs_are_named(run, data, tmp_path, capsys):
    for arguments, text in [
        (("denoise_ct", tmp_path), "holds no DICOM series"),
        (("match_template", data / "tiff/worms_u16.tif", 5, 5), "the patch must lie"),
        (("registration_map", *data.glob("nrrd/*_image.nrrd")), "the other image"),
    ]:
        with pytest.raises(SystemExit):
            run(*arguments)
        assert text in capsys.readouterr().err
    assert not list(tmp_path.iterdir())
