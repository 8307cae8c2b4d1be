"""The `backup` and `restore` commands."""

from pathlib import Path
from typing import Annotated

import typer

from fundpick.cli.terminal import say
lazy from fundpick.settings import read_settings
lazy from fundpick.store.database import open_database
lazy from fundpick.store.postgres.backup import Manifest, back_up
lazy from fundpick.store.postgres.backup import restore as restore_backup


def backup(file: Annotated[Path, typer.Argument(help="The zip to write. It must not exist.")]) -> None:
    """Save the database and the model files, even while the service runs."""
    settings = read_settings()
    # The schema is not migrated, so that a backup taken before an upgrade can be used to go back.
    with open_database(settings, migrate=False) as database:
        _describe("Saved", back_up(database, settings.models_folder, file))


def restore(file: Annotated[Path, typer.Argument(help="A zip from `fundpick backup`.")]) -> None:
    """Load a backup into an empty database."""
    settings = read_settings()
    with open_database(settings, migrate=False) as database:
        _describe("Restored", restore_backup(database, settings.models_folder, file))


def _describe(verb: str, manifest: Manifest) -> None:
    taken = f"{manifest.taken_at:%Y-%m-%d %H:%M} UTC"
    say(f"{verb} {manifest.rows:,} rows and {len(manifest.models)} model files, as of {taken}.")
    if manifest.models_left_out:
        names = ", ".join(manifest.models_left_out)
        say(f"Not in the backup, as they were missing from FUNDPICK_MODELS_DIR or altered: {names}.", "yellow")
