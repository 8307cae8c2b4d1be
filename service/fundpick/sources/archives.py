"""Zips and plain files alike as named members, within the size limits."""

import io
import struct
import zipfile
from collections.abc import Iterator
from pathlib import PurePosixPath

from isal import isal_zlib

from fundpick.errors import RefusedFile
from fundpick.sources.tables import CUT_SHORT, is_page

MAX_BYTES = 500 * 10**6  # of a file, and of each member of a zip; CVM's largest month unpacks to 58 MB
MAX_UNPACKED = 2000 * 10**6  # of a whole zip; a year of CVM's is under 700 MB
MAX_MEMBERS = 200
TEXT_SUFFIXES = (".csv", ".tsv", ".txt", ".json")


def check_size(name: str, size: int, limit: int = MAX_BYTES) -> None:
    if size > limit:
        raise RefusedFile(name, f"it is larger than the limit of {limit // 10**6:,} MB")


def check_whole(name: str, body: bytes) -> None:
    """Refuses, without unpacking, the two faults of a download that asking again may cure."""
    if is_page(body):
        raise RefusedFile(name, "it is an HTML page, not data")
    if name.endswith(".zip"):
        _open(name, body)
    elif not body:
        raise RefusedFile(name, "it is empty")
    elif not body.endswith(b"\n") and body[body.rfind(b"\n") + 1 :].count(b";") < body.count(b";", 0, body.find(b"\n")):
        raise RefusedFile(name, CUT_SHORT)


def members(
    name: str, body: bytes, only: tuple[str, ...] = TEXT_SUFFIXES, most: int = MAX_BYTES
) -> Iterator[tuple[str, bytes]]:
    """The file itself, or a zip's members whose names end in `only`, unpacked one at a time, up to `most` bytes."""
    if not (body.startswith(b"PK") or name.lower().endswith(".zip")):
        yield name, body[:most]
        return
    entries = [entry for entry in _open(name, body).infolist() if not entry.is_dir()]
    if len(entries) > MAX_MEMBERS:
        raise RefusedFile(name, f"it has more than the limit of {MAX_MEMBERS} members")
    check_size(f"{name}, unpacked", sum(entry.file_size for entry in entries), MAX_UNPACKED)
    for entry in entries:
        check_size(f"{name}, {entry.filename}", entry.file_size)
    for entry in sorted(entries, key=lambda entry: entry.filename):
        own_name = PurePosixPath(entry.filename).name
        if own_name.lower().endswith(only) and not own_name.startswith("."):
            yield f"{name}, {own_name}", _unpack(name, body, entry, most)


def bundle(files: dict[str, bytes]) -> bytes:
    """A zip that is the same whenever its files are."""
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for name, body in files.items():
            archive.writestr(zipfile.ZipInfo(name), body, zipfile.ZIP_DEFLATED, 1)
    return packed.getvalue()


def _open(name: str, body: bytes) -> zipfile.ZipFile:
    try:
        return zipfile.ZipFile(io.BytesIO(body))
    except (zipfile.BadZipFile, NotImplementedError, ValueError):
        cause = "it is an HTML page, not data" if is_page(body) else "it is cut short, or is not a zip"
        raise RefusedFile(name, cause) from None


def _unpack(name: str, body: bytes, entry: zipfile.ZipInfo, most: int) -> bytes:
    """ISA-L inflates in half of zlib's time, and `zipfile` has no way to use it."""
    if entry.flag_bits & 1 or entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise RefusedFile(name, f"{entry.filename} is encrypted or compressed in an unusual way. Unzip it first")
    try:
        # The data follows a header of 30 bytes, which ends with the lengths of two more fields.
        start = entry.header_offset + 30 + sum(struct.unpack_from("<HH", body, entry.header_offset + 26))
        packed = memoryview(body)[start : start + entry.compress_size]
        if entry.compress_type == zipfile.ZIP_STORED:
            data = bytes(packed[:most])
        else:
            data = isal_zlib.decompressobj(-15).decompress(packed, min(entry.file_size + 1, most))
        if len(data) == most < entry.file_size or (len(data), isal_zlib.crc32(data)) == (entry.file_size, entry.CRC):
            return data
    except (isal_zlib.error, struct.error):  # type: ignore[misc]
        pass
    raise RefusedFile(name, f"it is damaged: {entry.filename} does not match its checksum")
