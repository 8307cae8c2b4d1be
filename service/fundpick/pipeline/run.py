"""What every step is handed."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import date

from fundpick.settings import Settings
from fundpick.store.database import Database

Progress = Callable[[str, int, int], None]  # the step in words, parts done, parts in all


@dataclass(frozen=True)
class Run:
    settings: Settings
    database: Database
    today: date
    progress: Progress = lambda step, done, total: None
    check_lock: Callable[[], None] = lambda: None  # raises once another process may have taken over
