"""Gives the tables in a zip, or a plain file itself, as named members within the size limits."""

import io
import struct
import zipfile
from collections.abc import Iterator
from pathlib import PurePosixPath

from isal import isal_zlib

from fundpick.errors import RefusedFile
from fundpick.sources.limits import MAX_BYTES, check_not_a_page, check_size

MAX_UNPACKED = 2000 * 10**6  # This bounds a whole zip. A year of CVM's quotes is under 700 MB.
MAX_MEMBERS = 200
MAX_EXPANSION = 100  # A zip may unpack to this many times its size. CVM's quotes unpack to about six times theirs.
HARMLESS_BYTES = 20 * 10**6  # A zip that unpacks to less than this may expand by any factor.
TEXT_SUFFIXES = (".csv", ".tsv", ".txt", ".json")


def is_workbook(name: str, body: bytes) -> bool:
    return name.lower().endswith(".xlsx") or (body.startswith(b"PK\3\4") and b"xl/workbook.xml" in body[-(2**18) :])


def members(
    name: str, body: bytes, suffixes: tuple[str, ...] = TEXT_SUFFIXES, most: int = MAX_BYTES
) -> Iterator[tuple[str, bytes]]:
    """Yield a zip's members, or else the file itself. Text is cut at `most` bytes, and a workbook stays whole."""
    if is_workbook(name, body):
        yield name, body
    elif body.startswith(b"PK\3\4") or name.lower().endswith(".zip"):
        yield from unzip(name, body, suffixes, most)
    else:
        yield name, body[:most]


def unzip(name: str, body: bytes, suffixes: tuple[str, ...], most: int = MAX_BYTES) -> Iterator[tuple[str, bytes]]:
    """Yield the members whose names end in one of the suffixes, unpacking one at a time."""
    for entry in sorted(checked_entries(name, body), key=lambda entry: entry.filename):
        own_name = PurePosixPath(entry.filename).name
        if own_name.lower().endswith(suffixes) and not own_name.startswith("."):
            yield f"{name}, {own_name}", unpack(name, body, entry, most)


def checked_entries(name: str, body: bytes, max_members: int = MAX_MEMBERS) -> list[zipfile.ZipInfo]:
    """Return a zip's members, if their number and their sizes are within the limits. Nothing is unpacked."""
    # Listing a zip takes time and memory too, so its members are counted by the mark that opens each one's entry.
    if body.count(b"PK\1\2") > max_members:
        raise RefusedFile.because(name, "file.too_many_members", limit=max_members)
    entries = [entry for entry in open_zip(name, body).infolist() if not entry.is_dir()]
    unpacked = sum(entry.file_size for entry in entries)
    check_size(f"{name}, unpacked", unpacked, MAX_UNPACKED)
    for entry in entries:
        check_size(f"{name}, {entry.filename}", entry.file_size)
    if unpacked > max(HARMLESS_BYTES, MAX_EXPANSION * len(body)):
        raise RefusedFile.because(name, "file.expands", times=unpacked // len(body), limit=MAX_EXPANSION)
    return entries


def bundle(files: dict[str, bytes]) -> bytes:
    """Make a zip whose bytes are the same whenever its files are."""
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for name, body in files.items():
            archive.writestr(zipfile.ZipInfo(name), body, zipfile.ZIP_DEFLATED, 1)
    return packed.getvalue()


def open_zip(name: str, body: bytes) -> zipfile.ZipFile:
    check_not_a_page(name, body)
    try:
        return zipfile.ZipFile(io.BytesIO(body))
    except zipfile.BadZipFile, NotImplementedError, ValueError:
        code = "file.not_a_workbook" if name.lower().endswith(".xlsx") else "file.not_a_zip"
        raise RefusedFile.because(name, code) from None


def unpack(name: str, body: bytes, entry: zipfile.ZipInfo, most: int = MAX_BYTES) -> bytes:
    """Inflate with ISA-L, which `zipfile` cannot use. The ingest benchmark measures what that saves."""
    if entry.flag_bits & 1 or entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise RefusedFile.because(name, "file.encrypted", member=entry.filename)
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
    except isal_zlib.error, struct.error:  # type: ignore[misc]
        pass
    raise RefusedFile.because(name, "file.bad_checksum", member=entry.filename)
