import os
import shutil
import subprocess
from pathlib import Path

import nibabel as nib
import numpy as np
import tifffile
from PIL import Image
from running import VOXFILT, copy, expect_equal, noise, start, tree


def expect_usage_error(call, *causes):
    before = tree()
    outcome = start(call)
    assert outcome.returncode == 2, (call, outcome)
    assert all(cause in outcome.stderr for cause in causes), (call, outcome.stderr)
    assert tree() == before, call


def expect_done(call):
    outcome = start(call)
    assert outcome.returncode == 0, (call, outcome.stderr)
    return outcome


def save_pictures(*names):
    for index, name in enumerate(names):
        Path(name).parent.mkdir(exist_ok=True)
        tifffile.imwrite(name, noise((40, 50), "uint8") + index)


def check_a_pattern_replaces_nothing():
    for name in ("CT_image.nii.gz", "CT_mask.nii.gz"):
        nib.save(nib.Nifti1Image(noise((6, 5, 4)), np.eye(4)), name)
    os.chmod("CT_mask.nii.gz", 0o444)
    call = "gaussian CT_image.nii.gz CT_mask.nii.gz --sigma 1"
    expect_usage_error(call, "'CT_mask.nii.gz' exists", "--force")
    save_pictures("a.tif", "b.tif", "c.tif")
    expect_usage_error("convolve a.tif b.tif c.tif", "'c.tif' exists", "--force")
    expect_done(f"{call} --force")
    assert nib.load("CT_mask.nii.gz").get_data_dtype() == "float32"


def check_no_kind_of_output_replaces_a_file():
    save_pictures("a.tif")
    Path("out").mkdir()
    os.symlink("nowhere", "link.tif")
    expect_usage_error("median a.tif link.tif --radius 1", "--force")
    track = "track a.tif a.tif --grid 9 --radius 5 --search 3"
    for taken, call in (
        ("b.raw", "median a.tif b.mhd --radius 1"),
        ("b.zraw", "median a.tif b.mhd --radius 1 --compress"),
        ("b.img", "median a.tif b.hdr --radius 1"),
        ("b.dcm", "median a.tif b.dcm --radius 1"),
        ("out/0007.dcm", "median a.tif out/ --radius 1"),
        ("out/s_12.png", "median a.tif out/s_{}.png --radius 1"),
        ("look.png", "median a.tif b.tif --radius 1 --preview look.png"),
        ("s.tif", "stats a.tif --mean m.tif --std s.tif --radius 1"),
        ("b.nrrd", "chain a.tif b.nrrd 'median --radius 1'"),
        ("t.csv", f"{track} --out t.csv"),
        ("u_0001.nrrd", f"{track} --out u.csv --field u_{{}}.nrrd"),
        ("v.png", f"{track} --out v.csv --preview v.png"),
    ):
        before = tree()
        Path(taken).write_text("mine")
        expect_usage_error(call, f"'{taken}' exists", "--force")
        expect_done(f"{call} --force")
        assert b"mine" not in tree().values(), call
        for name in tree().keys() - before.keys():
            Path(name).unlink()


def check_force_spares_the_other_inputs():
    save_pictures("a.tif", "b.tif")
    copy("a.tif", "first.mhd")
    shutil.copy("first.mhd", "second.mhd")
    expect_usage_error("mean second.mhd first.mhd --radius 1", "--force")
    call = "mean second.mhd first.mhd --radius 1 --force"
    expect_usage_error(call, "would replace the input 'second.mhd'")
    call = "mean first.mhd second.mhd --out-dir . --radius 1 --force"
    expect_usage_error(call, "would replace the input 'second.mhd'")
    shutil.copy("b.tif", "a_std.tif")
    call = "stats a.tif a_std.tif --out-dir . --radius 1 --force"
    expect_usage_error(call, "would replace the input 'a_std.tif'")
    expect_done("mean a.tif b.tif --out-dir . --radius 1 --force")
    assert tifffile.imread("a.tif").dtype == "float32"


def check_a_batch_is_refused_whole_or_resumed():
    save_pictures("a.tif", "b.tif", "c.tif")
    Path("out").mkdir()
    Path("out/b.tif").write_text("done")
    call = "median a.tif b.tif c.tif --out-dir out --radius 0"
    expect_usage_error(call, "'out/b.tif' exists", "--force", "--skip-existing")
    assert "skipped 1 of 3" in expect_done(f"{call} --skip-existing").stderr
    assert Path("out/b.tif").read_text() == "done"
    expect_equal(tifffile.imread("out/c.tif"), tifffile.imread("c.tif"))
    assert "skipped 3 of 3" in expect_done(f"{call} --skip-existing").stderr
    expect_usage_error(f"{call} --skip-existing --force", "excludes")
    expect_usage_error("median a.tif --out-dir . --radius 0 --skip-existing", "input")
    call = "median a.tif out/s{}.tif --radius 0 --skip-existing"
    tifffile.imwrite("a.tif", noise((5, 6, 7)))
    expect_done(call)
    assert "skipped" in expect_done(call).stderr
    Path("out/s0004.tif").unlink()
    expect_usage_error(call, "not all that belongs with it")
    Path("out/a_std.tif").write_text("half")
    call = "stats a.tif --out-dir out --radius 1 --skip-existing"
    expect_usage_error(call, "not all that belongs with it")


def check_a_race_has_one_winner():
    tifffile.imwrite("in.tif", noise((8, 64, 64)), photometric="minisblack")
    for name in ("out.nrrd", "out.mhd", "series/", "slices/{}.tif"):
        runs = [
            subprocess.Popen(
                [VOXFILT, "convolve", "in.tif", name, f"--taps={gain}", "--quiet"],
                stderr=subprocess.DEVNULL,
            )
            for gain in (1, 2, 3, 4)
        ]
        gains = [gain for gain, run in enumerate(runs, 1) if run.wait() == 0]
        assert len(gains) == 1, name
        copy(name, "back.tif")
        expect_equal(tifffile.imread("back.tif"), gains[0] * noise((8, 64, 64)))
    assert not [name for name in tree() if ".voxfilt-" in name]


def check_a_cohort_keeps_its_folders():
    save_pictures("p1/ct.tif", "p2/ct.tif", "p2/mr.tif")
    inputs = f"p1/ct.tif {os.path.abspath('p2/ct.tif')} p2/mr.tif"
    expect_done(f"median {inputs} --out-dir o --radius 0 --preview o/{{}}.png")
    for name in ("p1/ct", "p2/ct", "p2/mr"):
        expect_equal(tifffile.imread(f"o/{name}.tif"), tifffile.imread(f"{name}.tif"))
        Image.open(f"o/{name}.png").verify()
    expect_done("median p1/ct.tif p2/mr.tif --out-dir flat --radius 0")
    assert sorted(os.listdir("flat")) == ["ct.tif", "mr.tif"]


def check_a_name_in_the_peaks_is_no_formula():
    names = ["=1+1.tif", "+1.tif", "@a.tif", "a;=1.tif"]
    save_pictures(*names)
    tifffile.imwrite("t.tif", tifffile.imread(names[0])[3:9, 4:12])
    files = " ".join(f"'{name}'" for name in names)
    table = expect_done(f"ncc {files} t.tif --out-dir o --peaks 1")
    cells = [row.split(",")[0] for row in table.stdout.splitlines()[1:]]
    assert cells == ["./=1+1.tif", "./+1.tif", "./@a.tif", '"a;=1.tif"']
    assert table.stderr == ""


def check_a_swapped_template_is_named():
    save_pictures("a.tif")
    tifffile.imwrite("t.tif", noise((5, 6)))
    expect_usage_error("ncc t.tif a.tif out.tif", "swapped")


def check_misspelt_words_are_named():
    expect_usage_error("median a.tif b.tif --raduis 1", "'--raduis'", "mean --radius?")
    expect_usage_error("chain a.tif b.tif 'gaussian --sgima=1'", "mean --sigma?")
    expect_usage_error("median a.tif b.tif", "--radius or --footprint is required")
    outcome = start("medain a.tif b.tif --radius 1")
    assert "no command 'medain' (did you mean median?)" in outcome.stderr
    assert outcome.stderr.count("voxfilt:") == 1
