"""Model files: compressed skops archives of plain arrays, written atomically and checked before they are loaded."""

import hashlib
import time
import zipfile
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import Any

lazy import skops.io

from fundpick.errors import UnusableModel, UnwritableModel
from fundpick.files import PARTIAL_PREFIX, whole_file
from fundpick.store.released_models import read_released
from fundpick.store.versions import StoredVersion

LIBRARIES = ("fundpick", "scikit-learn", "skops", "numpy", "polars")


@dataclass(frozen=True)
class ModelFile:
    name: str
    checksum: str


def file_of(version: StoredVersion) -> ModelFile:
    assert version.file and version.checksum, "Only a version that passed its gates has a file."
    return ModelFile(version.file, version.checksum)


@cache
def library_versions() -> dict[str, str]:
    """Return the versions that this process runs. Looking them up reads the disk, so it is done once."""
    return {name: metadata.version(name) for name in LIBRARIES}


def save(
    folder: Path, version_name: str, contents: dict[str, Any], announce: Callable[[str], None] = lambda name: None
) -> ModelFile:
    """Write a model's file. `announce` is told the file's name first, so that it can be removed after a crash."""
    data = skops.io.dumps(contents, compression=zipfile.ZIP_DEFLATED, compresslevel=1)
    checksum = hashlib.sha256(data).hexdigest()
    # The checksum in the name keeps two databases that share a folder from overwriting each other's files.
    name = f"{version_name}.{checksum[:8]}.skops"
    announce(name)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with whole_file(folder / name, 0o644) as file:
            file.write(data)
    except OSError as error:
        raise UnwritableModel(
            f"{version_name} cannot be saved in the models folder, {folder}: {error.strerror}. "
            "Make room there, or set FUNDPICK_MODELS_DIR. The last good version goes on scoring."
        ) from None
    return ModelFile(name, checksum)


def checked_bytes(folder: Path, file: ModelFile) -> bytes:
    """Return the file's bytes, if they are what was registered."""
    try:
        data = (folder / file.name).read_bytes()
    except FileNotFoundError:
        raise UnusableModel(f"{file.name} is missing from the models folder") from None
    except OSError as error:
        raise UnusableModel(f"{file.name} cannot be read: {error.strerror}") from None
    if hashlib.sha256(data).hexdigest() != file.checksum:
        raise UnusableModel(f"{file.name} does not match its registered checksum")
    return data


def load(folder: Path, file: ModelFile) -> dict[str, Any]:
    data = checked_bytes(folder, file)
    try:
        contents: dict[str, Any] = read_released(data) or skops.io.loads(data)
    except skops.io.exceptions.UntrustedTypesFoundException as error:
        raise UnusableModel(f"{file.name} holds types that are not trusted: {error}") from None
    except MemoryError:
        raise
    except Exception as error:  # Another version of skops or of numpy can fail in any way.
        raise UnusableModel(f"{file.name} cannot be loaded: reading it raised {type(error).__name__}") from None
    return contents


def remove_leftovers(folder: Path, names: list[str]) -> None:
    """Remove these unregistered files, and any draft that a crash left behind."""
    # A draft may be another database's, which is done with it within seconds.
    drafts = [path for path in folder.glob(f"{PARTIAL_PREFIX}*") if path.stat().st_mtime < time.time() - 3600]
    for path in [*(folder / name for name in names), *drafts]:
        with suppress(OSError):
            path.unlink()
