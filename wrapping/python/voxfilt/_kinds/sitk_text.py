"""SimpleITK gives out metadata that is not UTF-8, but does not take it back."""

from typing import Any

from .._machine import warn

_CHARACTER_SET = "0008|0005"
_UTF_8 = "ISO_IR 192"
# DICOM's character sets that need no escape sequences.
_CODECS = {
    "ISO_IR 13": "shift_jis",
    "ISO_IR 100": "iso8859-1",
    "ISO_IR 101": "iso8859-2",
    "ISO_IR 109": "iso8859-3",
    "ISO_IR 110": "iso8859-4",
    "ISO_IR 126": "iso8859-7",
    "ISO_IR 127": "iso8859-6",
    "ISO_IR 138": "iso8859-8",
    "ISO_IR 144": "iso8859-5",
    "ISO_IR 148": "iso8859-9",
    "ISO_IR 166": "tis-620",
    "ISO_IR 203": "iso8859-15",
    "GB18030": "gb18030",
    "GBK": "gbk",
}


def _is_utf_8(text: str) -> bool:
    try:
        text.encode()
    except UnicodeEncodeError:
        return False
    return True


def _decoded(text: str, codec: str) -> str:
    return text.encode(errors="surrogateescape").decode(codec, errors="replace")


def metadata_of(image: Any) -> dict[str, str]:
    """Other text is converted from the character set that DICOM's attribute names, or else from Latin-1."""
    metadata = {}
    for key in image.GetMetaDataKeys():
        if _is_utf_8(key):
            metadata[key] = image.GetMetaData(key)
        else:
            warn(
                f"the metadata {_decoded(key, 'latin-1')!r} is left out, as SimpleITK cannot read a key that is not UTF-8"
            )
    if all(map(_is_utf_8, metadata.values())):
        return metadata
    if codec := _CODECS.get(metadata.get(_CHARACTER_SET, "").strip()):
        converted = {key: _decoded(text, codec) for key, text in metadata.items()}
        return {**converted, _CHARACTER_SET: _UTF_8}
    return {
        key: text if _is_utf_8(text) else _decoded(text, "latin-1")
        for key, text in metadata.items()
    }
