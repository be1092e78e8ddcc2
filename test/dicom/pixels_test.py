"""Stored pixels become the right values, and damaged ones an error that names the file.

usage: pixels_test.py VOXFILT
"""

import io
import struct
import unittest

from scans import ScanTest, image, item, limit_memory, np, pydicom, uid

LOSSLESS = (uid.RLELossless, uid.JPEGLSLossless, uid.JPEG2000Lossless)


def noise(dtype, bits, shape=(2, 33, 35)):
    least = -(1 << bits - 1) if np.dtype(dtype).kind == "i" else 0
    return np.random.default_rng(bits).integers(
        least, least + (1 << bits), shape, dtype
    )


def jpeg(pixels, **attributes):
    from PIL import Image

    stream = io.BytesIO()
    Image.fromarray(pixels).save(stream, "JPEG")
    data = image(pixels, **attributes)
    data.PixelData = pydicom.encaps.encapsulate([stream.getvalue()])
    data.file_meta.TransferSyntaxUID = uid.JPEGBaseline8Bit
    return data, np.asarray(Image.open(stream))


def with_stream(pixels, bits, syntax, stream):
    data = image(pixels, BitsStored=bits)
    data.PixelData = pydicom.encaps.encapsulate([bytes(stream)])
    data.file_meta.TransferSyntaxUID = syntax
    return data


def lossless_jpeg(pixels, bits):
    """Each pixel is predicted by the one before it, and each size of error has a code of 5 bits."""
    pixels = pixels.astype(int)
    errors = np.diff(pixels, axis=1, prepend=0)
    errors[:, 0] = np.diff(pixels[:, 0], prepend=1 << bits - 1)
    code = ""
    for error in errors.ravel().tolist():
        size = abs(error).bit_length()
        code += f"{size:05b}" + f"{(error - (error < 0)) % (1 << size):0{size}b}"[:size]
    code += "1" * (-len(code) % 8)
    scan = int(code, 2).to_bytes(len(code) // 8).replace(b"\xff", b"\xff\0")
    frame = struct.pack(">HHBHH4B", 0xFFC3, 11, bits, *pixels.shape, 1, 1, 0x11, 0)
    table = struct.pack(">HH5xB11x", 0xFFC4, 36, 17) + bytes(range(17))
    start = struct.pack(">HH6B", 0xFFDA, 8, 1, 1, 0, 1, 0, 0)
    return b"\xff\xd8" + frame + table + start + scan + b"\xff\xd9"


class Values(ScanTest):
    def expect(self, data, expected):
        self.save("a", data)
        np.testing.assert_array_equal(self.read().squeeze(), expected)

    def test_each_slice_has_its_own_rescale(self):
        slopes = (1, 0.5, 100)
        self.save_all(image(1001, z, RescaleSlope=s) for z, s in enumerate(slopes))
        self.assertEqual(self.corners(), [1001, 500.5, 100100])

    def test_the_type_is_the_narrowest(self):
        for stored, bits, slope, intercept, expected in (
            ("u1", 8, 1, -128, "i1"),
            ("u2", 8, 1, 0, "u1"),
            ("u2", 12, 1, -1024, "i2"),
            ("i2", 16, 1, 32768, "u2"),
            ("i2", 12, -2, 0, "i2"),
            ("u2", 16, 1, -1024, "i4"),
            ("u4", 32, 1, 0, "u4"),
            ("u2", 16, 0.5, 0, "f4"),
            ("i4", 32, 0.5, 0, "f8"),
            ("u4", 32, 2, 0, "f8"),
        ):
            pixels = noise(stored, bits, (9, 300))
            self.save(
                "a",
                image(
                    pixels,
                    BitsStored=bits,
                    RescaleSlope=slope,
                    RescaleIntercept=intercept,
                ),
            )
            voxels = self.read()
            self.assertEqual(voxels.dtype, expected)
            np.testing.assert_array_equal(voxels[0], pixels * float(slope) + intercept)

    def test_sixteen_shifted_bits_stay_sixteen_if_they_fit(self):
        for highest, expected in ((33791, "i2"), (33792, "i4")):
            stored = (0, highest, 5)
            self.save_all(
                image(v, z, RescaleIntercept=-1024) for z, v in enumerate(stored)
            )
            voxels = self.read()
            self.assertEqual(voxels.dtype, expected)
            self.assertEqual(voxels[:, 0, 0].tolist(), [v - 1024 for v in stored])

    def test_bits_around_the_stored_ones_are_dropped(self):
        pixels = noise("i2", 10, (4, 5))
        words = (pixels.view("u2") & 0x3FF) << 2 | 0xA001
        for slope in (1, 0.5):
            data = image(
                words.view("i2"), BitsStored=10, HighBit=11, RescaleSlope=slope
            )
            self.expect(data, pixels * slope)

    def test_monochrome1_is_not_inverted(self):
        self.save("a", image(7, PhotometricInterpretation="MONOCHROME1"))
        self.assertEqual(self.corners(warning="as a negative"), [7])
        self.assertIn("MONOCHROME1", self.info())

    def test_float_pixels(self):
        pixels = np.array([[0.1, np.nan], [-1e30, 4]], np.float32)
        self.expect(
            image(pixels, PixelData=None, FloatPixelData=pixels.tobytes()), pixels
        )

    def test_modality_table(self):
        table = item(LUTDescriptor=[2, 1, 16])
        table.add_new("LUTData", "US", [500, 40000])
        pixels = np.array([[0, 1], [2, 3]], np.uint8)
        self.expect(
            image(pixels, ModalityLUTSequence=[table]), [[500, 500], [40000, 40000]]
        )

    def test_colour(self):
        rgb = noise("u1", 8, (4, 6, 3))
        planes = rgb.transpose(2, 0, 1).tobytes()
        self.expect(image(rgb, SamplesPerPixel=3), rgb)
        self.expect(
            image(rgb, SamplesPerPixel=3, PlanarConfiguration=1, PixelData=planes), rgb
        )
        for model, length in (("YBR_FULL", 72), ("YBR_FULL_422", 48)):
            data = image(
                rgb,
                SamplesPerPixel=3,
                PhotometricInterpretation=model,
                PixelData=planes[:length],
            )
            self.expect(data, data.pixel_array)
        palette = noise("u2", 16, (256, 3))
        data = image(rgb[..., 0], PhotometricInterpretation="PALETTE COLOR")
        for name, entries in zip(("Red", "Green", "Blue"), palette.T, strict=True):
            data.add_new(f"{name}PaletteColorLookupTableDescriptor", "US", [256, 0, 16])
            data.add_new(f"{name}PaletteColorLookupTableData", "OW", entries.tobytes())
        self.expect(data, palette[rgb[..., 0]])

    def test_plain_syntaxes(self):
        pixels = noise("i2", 16)
        data = image(pixels, FrameTime=1)
        for syntax in (uid.ImplicitVRLittleEndian, uid.DeflatedExplicitVRLittleEndian):
            data.file_meta.TransferSyntaxUID = syntax
            self.expect(data, pixels)
        data = image(pixels.astype(">i2"), FrameTime=1)
        data.file_meta.TransferSyntaxUID = uid.ExplicitVRBigEndian
        self.expect(data, pixels)

    def test_no_preamble_and_no_dictionary_file(self):
        pixels = noise("i2", 12, (30, 40))
        data = image(pixels, RescaleIntercept=5, BitsStored=12)
        del data.file_meta
        data.save_as(self.folder / "bare", implicit_vr=True, little_endian=True)
        np.testing.assert_array_equal(self.read()[0], pixels + 5)
        self.environment["DCMDICTPATH"] = str(self.root / "missing.dic")
        np.testing.assert_array_equal(self.read()[0], pixels + 5)

    def test_lossless_syntaxes(self):
        for syntax in LOSSLESS:
            for dtype, bits, samples in (("u1", 8, 1), ("i2", 12, 1), ("u2", 16, 3)):
                with self.subTest(syntax=syntax.name, dtype=dtype):
                    pixels = noise(dtype, bits, (2, 33, 35, samples)).squeeze() // 16
                    data = image(
                        pixels, BitsStored=bits, SamplesPerPixel=samples, FrameTime=1
                    )
                    data.compress(syntax)
                    self.expect(data, pixels)

    def test_few_bits_in_every_compression(self):
        import jpeg_ls

        for bits in range(1, 10):
            for dtype in ("u1", "i1", "u2") if bits <= 8 else ("i2",):
                pixels = np.sort(noise(dtype, bits, (40, 41)))
                codes = (pixels.astype(int) % (1 << bits)).astype(f"u{(bits + 7) // 8}")
                precision = max(bits, 2)
                streams = {
                    uid.JPEGLSLossless: jpeg_ls.encode_buffer(
                        codes.tobytes(), 40, 41, 1, precision
                    ),
                    uid.JPEGLosslessSV1: lossless_jpeg(codes, precision),
                }
                for syntax, stream in streams.items():
                    with self.subTest(syntax.name, bits=bits, dtype=dtype):
                        self.expect(with_stream(pixels, bits, syntax, stream), pixels)
                with self.subTest("JPEG 2000", bits=bits, dtype=dtype):
                    data = image(pixels, BitsStored=bits)
                    data.compress(uid.JPEG2000Lossless)
                    self.expect(data, pixels)

    def test_few_bits_of_lossy_jpeg_ls(self):
        import jpeg_ls

        for bits, error in ((3, 1), (5, 2), (6, 1), (7, 3)):
            pixels = noise("u1", bits, (40, 41))
            stream = jpeg_ls.encode_buffer(pixels.tobytes(), 40, 41, 1, bits, error)
            data = with_stream(pixels, bits, uid.JPEGLSNearLossless, stream)
            self.expect(data, data.pixel_array)

    def test_frames_in_several_fragments(self):
        pixels = noise("u2", 9)
        data = image(pixels, FrameTime=1)
        data.compress(uid.JPEGLSLossless)
        frames = list(pydicom.encaps.generate_frames(data.PixelData))
        data.PixelData = pydicom.encaps.encapsulate(frames, 3, has_bot=False)
        self.expect(data, pixels)

    def test_baseline_jpeg(self):
        data, decoded = jpeg(noise("u1", 8, (24, 40)))
        self.save("a", data)
        np.testing.assert_allclose(self.read()[0], decoded.astype(int), atol=1)


class Damage(ScanTest):
    def setUp(self):
        super().setUp()
        self.before_start = limit_memory

    def test_empty_folder(self):
        self.refused(self.folder.name, "no DICOM images")

    def test_the_last_slice_cut_anywhere(self):
        self.save_all([image(1, 0), image(1, 1)])
        path = self.save("I5", image(1, 2))
        whole = path.read_bytes()
        for length in (0, 132, len(whole) - 24, *range(1, len(whole), 29)):
            with self.subTest(length=length):
                path.write_bytes(whole[:length])
                self.refused("'I5'")

    def test_a_terabyte(self):
        for syntax in (None, *LOSSLESS):
            data = image(noise("u2", 8))
            if syntax:
                data.compress(syntax)
            data.update({"Rows": 65535, "Columns": 65535, "NumberOfFrames": 128})
            self.save("huge", data)
            self.refused("'huge'", "promises")

    def test_frames_that_the_header_leaves_out(self):
        self.save("a", image(noise("u2", 8), NumberOfFrames=1))
        self.refused("'a'", "promises")
        self.save("a", image(noise("u2", 8, (4, 5)), Rows=3))
        self.read(warning="10 bytes of pixels more")

    def test_compressed_pixels_cut_short_or_of_another_size(self):
        for syntax in (*LOSSLESS, uid.JPEGBaseline8Bit):
            pixels = noise("u1", 7, (40, 48))
            data = image(pixels) if syntax in LOSSLESS else jpeg(pixels)[0]
            if syntax in LOSSLESS:
                data.compress(syntax)
            with self.subTest(syntax=syntax.name):
                for rows in (39, 41, 65535):
                    data.Rows = rows
                    self.save("a", data)
                    self.refused("'a'")
                data.Rows = 40
                (frame,) = pydicom.encaps.generate_frames(data.PixelData)
                for short in (frame[:700], frame[:700] + b"\xff\xd9"):
                    data.PixelData = pydicom.encaps.encapsulate([short])
                    self.save("a", data)
                    self.refused("'a'", "damaged")

    def test_sequences_nested_without_end(self):
        path = self.save("a", image(PixelData=None))
        level = bytes.fromhex("400030a7 53510000 ffffffff feff00e0 ffffffff")
        path.write_bytes(path.read_bytes() + level * 100000)
        self.refused("'a'", "damaged")

    def test_impossible_attributes(self):
        for name, value in (
            ("ImageOrientationPatient", [1, 0, 0, 1, 0, 0]),
            ("ImagePositionPatient", [1, 2]),
            ("PixelSpacing", [-1, 1]),
            ("RescaleSlope", "NaN"),
            ("RescaleSlope", 0),
            ("BitsStored", 17),
            ("Rows", 0),
        ):
            self.save("a", image(**{name: value}))
            self.refused(name)


if __name__ == "__main__":
    unittest.main()
