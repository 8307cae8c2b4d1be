"""Keeps private copies of the files that were read, for a later release that takes more from them."""

import hashlib
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from fundpick.errors import SourceFailure
from fundpick.files import PARTIAL_PREFIX, whole_file
from fundpick.sources.quotes import months_of
from fundpick.store.source_files import LOCAL, SourceFile


@dataclass(frozen=True)
class File:
    name: str  # This is its key in the table `source_files`, and its path in the cache.
    body: bytes = field(repr=False)
    etag: str | None = None
    last_modified: str | None = None

    @property
    def is_local(self) -> bool:
        return self.name.startswith(LOCAL)

    @property
    def label(self) -> str:
        """The name by which the user knows the file."""
        return self.name.rpartition("/")[2]

    @cached_property
    def checksum(self) -> str:
        return hashlib.sha256(self.body).hexdigest()


def write_copy(folder: Path, file: File) -> None:
    path = folder / file.name
    try:
        folder.mkdir(0o700, parents=True, exist_ok=True)
        path.parent.mkdir(0o700, parents=True, exist_ok=True)
        with whole_file(path) as copy:
            copy.write(file.body)
    except OSError as error:
        cause = f"its copy cannot be written to the data folder's cache ({error.strerror})"
        raise SourceFailure(f"{file.label}: {cause}") from None


def read_copy(folder: Path, known: SourceFile) -> File | None:
    """Return the copy of a recorded file, unless it is gone or has been altered."""
    try:
        file = File(known.name, (folder / known.name).read_bytes())
    except OSError:
        return None
    return file if file.checksum == known.checksum else None


def tidy_cache(folder: Path, recorded: Collection[SourceFile]) -> None:
    """Delete superseded copies and drafts, and let only the owner read the rest, since CVM's files hold CPFs."""
    loaded = {file.name for file in recorded if file.checksum}
    covered = {month for name in loaded for month in months_of(name)}
    for path in [*sorted(folder.rglob("*"), reverse=True), folder]:  # A folder comes after what it holds.
        name = path.relative_to(folder).as_posix()
        is_draft = path.name.startswith(PARTIAL_PREFIX) or name == "partial"
        is_superseded = name.startswith(LOCAL) or (months_of(name) and covered.issuperset(months_of(name)))
        with suppress(FileNotFoundError, PermissionError):  # Another user may own a mounted folder.
            if path.is_symlink() and path != folder:
                continue
            if path.is_dir() and name.startswith(LOCAL) and not any(path.iterdir()):
                path.rmdir()
            elif path.is_file() and name not in loaded and (is_draft or is_superseded):
                path.unlink()
            else:
                path.chmod(0o700 if path.is_dir() else 0o600)
