"""Model files: compressed skops archives, written atomically and checked before they are loaded."""

import hashlib
import os
import zipfile
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any

from sqlalchemy import RowMapping

from fundpick.errors import UnusableModel

LIBRARIES = ("fundpick", "scikit-learn", "skops", "numpy", "polars")
TRUSTED_TYPES = ["sklearn.tree._tree.Tree"]  # besides those that skops itself trusts


@dataclass(frozen=True)
class ModelFile:
    name: str
    checksum: str  # SHA-256
    scikit_learn: str  # the version that wrote it


def file_of(card: RowMapping) -> ModelFile:
    """From a row of `versions`."""
    return ModelFile(card["file"], card["checksum"], card["libraries"]["scikit-learn"])


def library_versions() -> dict[str, str]:
    return {name: version(name) for name in LIBRARIES}


def save(folder: Path, version_name: str, contents: dict[str, Any]) -> ModelFile:
    import skops.io  # takes a second or two

    data = skops.io.dumps(contents, compression=zipfile.ZIP_DEFLATED, compresslevel=1)
    checksum = hashlib.sha256(data).hexdigest()
    folder.mkdir(parents=True, exist_ok=True)
    # The checksum in the name keeps two databases that share a folder from overwriting each other's files.
    partial, whole = folder / f".{version_name}.partial", folder / f"{version_name}.{checksum[:8]}.skops"
    with partial.open("wb") as file:
        file.write(data)
        file.flush()
        os.fsync(file.fileno())
    partial.replace(whole)
    return ModelFile(whole.name, checksum, version("scikit-learn"))


def checked_bytes(folder: Path, file: ModelFile) -> bytes:
    """The file's contents, if they are what was registered and this scikit-learn can read them."""
    if file.scikit_learn != (installed := version("scikit-learn")):
        raise UnusableModel(
            f"{file.name} was written by scikit-learn {file.scikit_learn}, and {installed} is installed"
        )
    try:
        data = (folder / file.name).read_bytes()
    except FileNotFoundError:
        raise UnusableModel(f"{file.name} is missing from the models folder") from None
    if hashlib.sha256(data).hexdigest() != file.checksum:
        raise UnusableModel(f"{file.name} does not match its registered checksum")
    return data


def load(folder: Path, file: ModelFile) -> dict[str, Any]:
    data = checked_bytes(folder, file)
    import skops.io

    try:
        contents: dict[str, Any] = skops.io.loads(data, trusted=TRUSTED_TYPES)
    except skops.io.exceptions.UntrustedTypesFoundException as error:
        raise UnusableModel(f"{file.name} holds types that are not trusted: {error}") from None
    return contents
