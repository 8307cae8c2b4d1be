"""The choices that a caller makes, as they are named in code, SQL, API and docs. This module is quick to import."""

from enum import StrEnum
from pathlib import Path
from pkgutil import iter_modules
from typing import TYPE_CHECKING

WINDOWS = {"1m": 21, "3m": 63, "6m": 126, "12m": 252, "24m": 504}  # in business days
MEASURES = ("return", "volatility", "beta", "tracking_error", "sharpe", "information_ratio")
INDICATORS = [f"{measure}_{window}" for window in WINDOWS for measure in MEASURES]
BENCHMARKS = ("cdi", "selic", "ibovespa")
MOST_PICKS = 20


class Horizon(StrEnum):
    THREE_MONTHS = "3m"
    ONE_MONTH = "1m"
    TWELVE_MONTHS = "12m"

    @property
    def months(self) -> int:
        return int(self.value[:-1])


# Each file in `recipes/definitions/` is a recipe, and is named after it. The default one is listed first.
_RECIPE_FILES = [module.name for module in iter_modules([str(Path(__file__).parent / "recipes" / "definitions")])]

if TYPE_CHECKING:

    class RecipeName(StrEnum):
        PEER = "peer"
        PAPER = "paper"

else:
    RecipeName = StrEnum("Recipe", {name.upper(): name for name in ["peer", *_RECIPE_FILES]}, qualname="RecipeName")

DEFAULT_RECIPE = RecipeName.PEER


class Criterion(StrEnum):
    SCORE = "score"
    LOW_VOL_HIGH_RETURN = "low_vol_high_return"
    HIGH_RETURN = "high_return"


class Audience(StrEnum):
    GENERAL = "general"
    QUALIFIED = "qualified"
    PROFESSIONAL = "professional"


class Assumptions(StrEnum):
    REALISTIC = "realistic"
    PAPER = "paper"
