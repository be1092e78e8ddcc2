"""Small inputs that a test writes for itself."""

from series_check import SeriesTest, np, pydicom, sitk

uid = pydicom.uid
RAMP = np.arange(24).reshape(4, 6)
COPY = ("median", "--radius=0")


def item(**attributes):
    """A sequence of one item."""
    data = pydicom.Dataset()
    data.update(attributes)
    return [data]


class MadeSeries(SeriesTest):
    def make(self, planes, positions=None, edit=None, bits=12, **attributes):
        """Writes a series of 16-bit planes, CT unless told otherwise, and returns its folder."""
        folder = self.folder / f"Schädel {len(list(self.folder.iterdir()))}"
        folder.mkdir()
        shared = {
            "SOPClassUID": uid.CTImageStorage,
            "Modality": "CT",
            "PatientName": "Doe^Jo",
            "PatientID": "7",
            "StudyInstanceUID": uid.generate_uid(),
            "SeriesInstanceUID": uid.generate_uid(),
            "FrameOfReferenceUID": uid.generate_uid(),
            "ImageType": ["ORIGINAL", "PRIMARY", "AXIAL"],
            "ImageOrientationPatient": [1, 0, 0, 0, 0.8, -0.6],
            "PixelSpacing": [2, 0.5],
            "ImagerPixelSpacing": [2, 0.5],
            "RescaleSlope": 1,
            "RescaleIntercept": 0,
            "WindowCenter": 10,
            "WindowWidth": 12,
        }
        self.sources = []
        for index, plane in enumerate(planes):
            data = pydicom.Dataset()
            data.set_pixel_data(np.asarray(plane, np.uint16), "MONOCHROME2", bits)
            data.update(shared | attributes)
            data.InstanceNumber = index + 1
            data.ImagePositionPatient = (
                positions[index] if positions else [5, 3 * index, 4 * index]
            )
            if edit:
                edit(data, index)
            data.save_as(folder / f"{index}.dcm", enforce_file_format=True)
            self.sources.append(pydicom.dcmread(folder / f"{index}.dcm"))
        return folder

    def save(self, values, name="in.nrrd", colour=False):
        sitk.WriteImage(
            sitk.GetImageFromArray(values, isVector=colour), self.folder / name
        )
        return name

    def check(self, series):
        self.assert_derived(series, self.sources)
        self.assert_adds_no_error(series, [self.sources[0].filename])
