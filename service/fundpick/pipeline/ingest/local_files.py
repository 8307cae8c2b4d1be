"""Loads a user's own copies of the sources' files. They add and correct rows, and never remove one."""

import hashlib
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import polars as pl

from fundpick.errors import RefusedFile
from fundpick.pipeline.ingest.cache import File
from fundpick.pipeline.ingest.loader import IngestReport, Loader
from fundpick.pipeline.ingest.plausibility import check_benchmark
from fundpick.pipeline.ingest.quotes import load_quotes
from fundpick.pipeline.ingest.rereading import reread
from fundpick.pipeline.run import Run
from fundpick.sources import quotes, registry
from fundpick.sources.archives import TEXT_SUFFIXES, bundle, is_workbook, members
from fundpick.sources.benchmarks import is_json, read_benchmark_file
from fundpick.sources.limits import MAX_LINE_BYTES, check_size
from fundpick.sources.user_files import read_user_file
from fundpick.store import source_files
from fundpick.store.benchmarks import write_benchmarks
from fundpick.store.source_files import LOCAL

HEAD_BYTES = 2 * MAX_LINE_BYTES  # This much of a file is read to tell what it holds.
QUOTES, BENCHMARKS = "quotes", "benchmarks"  # The other kinds of file are the registry's origins.


def ingest_files(run: Run, paths: list[Path]) -> IngestReport:
    """Load files and folders, given in any order. What a file holds is told from its columns."""
    loader = Loader(run)
    reread(loader)
    kinds: dict[str, list[Path]] = {kind: [] for kind in (*registry.FILE_NAMES, QUOTES, BENCHMARKS)}
    for given in paths:
        for path in _files_in(given):
            with loader.attempt(LOCAL, ""):
                kinds[_kind_of(path)].append(path)

    def each(kind: str) -> Iterator[File]:
        for done, path in enumerate(kinds[kind]):
            run.progress(f"Reading {kind if kind in (QUOTES, BENCHMARKS) else 'the registry'}", done, len(kinds[kind]))
            with loader.attempt(LOCAL, ""):
                yield _local(kind, path.name, _read(path))

    # The three tables of today's registry refer to each other, so those unzipped into one folder are read as one.
    loose = [path for path in kinds["classes"] if path.suffix.lower() != ".zip"]
    kinds["classes"] = [path for path in kinds["classes"] if path not in loose]
    bundles = []
    for folder in dict.fromkeys(path.parent for path in loose):
        with loader.attempt(LOCAL, ""):
            tables = {f"{path.stem}.csv": _read(path) for path in loose if path.parent == folder}
            bundles.append(("classes", _local("classes", " + ".join(tables)[:100], bundle(tables))))
    loader.load_registry(bundles + [(origin, file) for origin in registry.FILE_NAMES for file in each(origin)])
    load_quotes(loader, each(QUOTES))
    for file in each(BENCHMARKS):
        with loader.attempt(file.name, ""):
            _load_benchmarks(loader, file)
    return loader.finish()


def _files_in(given: Path) -> list[Path]:
    """List the data files in a folder. A file, or a folder that has none, is returned as it is."""
    inside = sorted(
        path
        for path in given.rglob("*")
        if path.suffix.lower() in (*TEXT_SUFFIXES, ".zip", ".xlsx")
        and not any(part.startswith((".", "~$")) for part in path.relative_to(given).parts)
        and path.is_file()
    )
    return inside or [given]


def _read(path: Path) -> bytes:
    try:
        if path.is_dir():
            raise RefusedFile(str(path), "this folder has no zip, CSV, xlsx or JSON file")
        if path.exists() and not path.is_file():
            raise RefusedFile(str(path), "it is not a regular file")
        check_size(path.name, path.stat().st_size)
        return path.read_bytes()
    except OSError as error:
        raise RefusedFile(str(path), error.strerror or "it cannot be read") from None


def _kind_of(path: Path) -> str:
    for member, data in members(path.name, _read(path), most=HEAD_BYTES):
        if is_json(data):
            return BENCHMARKS
        if len(data) == HEAD_BYTES and not is_workbook(member, data):
            data = data.rpartition(b"\n")[0] or data  # The cut may have split a character.
        header = read_user_file(member, data, [*registry.KNOWN, quotes.DAY], skip_ragged=True)
        if header.find(*quotes.AMOUNTS.values()) and not header.find("DT_REG", "ID_Registro_Fundo"):
            return QUOTES
        kind = registry.kind_of(header)
        return kind[0] if kind else QUOTES if header.find(*quotes.FUND) else BENCHMARKS
    raise RefusedFile(path.name, "it holds no CSV file. Unpack any workbooks or zips that are inside it")


def _local(kind: str, name: str, body: bytes) -> File:
    printable = "".join(character if character.isprintable() else "_" for character in name)
    return File(
        f"{LOCAL}{registry.FILE_NAMES.get(kind, kind)}/{hashlib.sha256(body).hexdigest()[:16]}/{printable}", body
    )


def _load_benchmarks(loader: Loader, file: File) -> None:
    parts = [read_benchmark_file(name, data, loader.run.today) for name, data in members(file.label, file.body)]
    values = pl.concat(part.values for part in parts).unique(["name", "day"], keep="last")
    set_aside = sum((part.set_aside for part in parts), Counter[str]())
    stored = 0
    with loader.transaction() as connection:
        for (name,), own in values.group_by("name"):
            check_benchmark(connection, file.label, name, own)
            stored += (count := write_benchmarks(connection, own))
            source_files.record_success(connection, f"{LOCAL}{name}", name, changed=count > 0)
    loader.count(file.name, sum(part.values.height for part in parts) + set_aside.total(), stored, 0, set_aside)
