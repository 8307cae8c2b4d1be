"""Model files: compressed skops archives, written atomically and checked before they are loaded."""

import hashlib
import zipfile
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path
from typing import Any

from fundpick.errors import UnusableModel
from fundpick.files import whole_file
from fundpick.store.versions import Version

LIBRARIES = ("fundpick", "scikit-learn", "skops", "numpy", "polars")
TRUSTED_TYPES = ["sklearn.tree._tree.Tree"]  # besides those that skops itself trusts


@dataclass(frozen=True)
class ModelFile:
    name: str
    checksum: str  # SHA-256
    scikit_learn: str  # the version that wrote it


def file_of(version: Version) -> ModelFile:
    assert version.file and version.checksum, "Only a version that passed its gates has a file."
    return ModelFile(version.file, version.checksum, version.libraries["scikit-learn"])


def library_versions() -> dict[str, str]:
    return {name: metadata.version(name) for name in LIBRARIES}


def save(folder: Path, version_name: str, contents: dict[str, Any]) -> ModelFile:
    import skops.io  # This import takes a second or two.

    data = skops.io.dumps(contents, compression=zipfile.ZIP_DEFLATED, compresslevel=1)
    checksum = hashlib.sha256(data).hexdigest()
    folder.mkdir(parents=True, exist_ok=True)
    # The checksum in the name keeps two databases that share a folder from overwriting each other's files.
    name = f"{version_name}.{checksum[:8]}.skops"
    with whole_file(folder / name, 0o644) as file:
        file.write(data)
    return ModelFile(name, checksum, metadata.version("scikit-learn"))


def checked_bytes(folder: Path, file: ModelFile) -> bytes:
    """Return the file's bytes, if they are what was registered and this scikit-learn can read them."""
    if file.scikit_learn != (installed := metadata.version("scikit-learn")):
        raise UnusableModel(
            f"{file.name} was written by scikit-learn {file.scikit_learn}, and {installed} is installed"
        )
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
    import skops.io

    try:
        contents: dict[str, Any] = skops.io.loads(data, trusted=TRUSTED_TYPES)
    except skops.io.exceptions.UntrustedTypesFoundException as error:
        raise UnusableModel(f"{file.name} holds types that are not trusted: {error}") from None
    except MemoryError:
        raise
    except Exception as error:  # Another version of skops or of numpy can fail in any way.
        raise UnusableModel(f"{file.name} cannot be loaded: skops raised {type(error).__name__}") from None
    return contents
