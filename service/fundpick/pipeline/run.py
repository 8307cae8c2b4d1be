"""What every step of the pipeline is given."""

from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import date
from typing import Any

from fundpick.quant.progress import Progress, no_progress
from fundpick.quant.vocabulary import Group
from fundpick.settings import Settings
from fundpick.store.database import Database


@dataclass
class GroupOutcome:
    latest_complete_day: date | None = None
    lacks: list[dict[str, Any]] = field(default_factory=list)  # Each has a text's `code` and its `values`.


@dataclass
class Outcome:
    """What training and scoring did. It becomes the job's result.

    The day, the notes, `blockers` and `waiting` are those of the first ranked group, which stands for the service.
    """

    latest_complete_day: date | None = None
    cleaning_notes: dict[str, int] = field(default_factory=dict)
    trained: list[str] = field(default_factory=list)
    rejected: dict[str, list[str]] = field(default_factory=dict)  # This maps a version to the gates that it failed.
    blockers: list[str] = field(default_factory=list)
    waiting: list[str] = field(default_factory=list)  # These say why a model other than the default has no version.
    groups: dict[Group, GroupOutcome] = field(default_factory=dict)
    can_save: bool = True  # This is cleared once the models folder has refused a file.
    gave_way: bool = False  # Some past versions were left for later, because other work was waiting.

    def add(self, version: str, failures: list[str]) -> None:
        if failures:
            self.rejected[version] = failures
        else:
            self.trained.append(version)


@dataclass(frozen=True)
class Run:
    settings: Settings
    database: Database
    today: date
    progress: Progress = no_progress
    check_lock: Callable[[], None] = lambda: None  # This raises once another process may have taken over.
    should_give_way: Callable[[], bool] = lambda: False  # This is asked between past versions.
    errors: list[str] = field(default_factory=list)  # A step that fails adds its cause, and the job may go on.
