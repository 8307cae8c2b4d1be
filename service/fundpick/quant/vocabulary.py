"""The choices that a caller makes, under the names they have in code, SQL, API and docs. Quick to import."""

from enum import StrEnum

WINDOWS = {"1m": 21, "3m": 63, "6m": 126, "12m": 252, "24m": 504}  # in business days
MEASURES = ("return", "volatility", "beta", "tracking_error", "sharpe", "information_ratio")
INDICATORS = [f"{measure}_{window}" for window in WINDOWS for measure in MEASURES]
BENCHMARKS = ("cdi", "selic", "ibovespa")
MOST_PICKS = 20


class Horizon(StrEnum):
    THREE_MONTHS = "3m"
    ONE_MONTH = "1m"

    @property
    def months(self) -> int:
        return int(self.value[:-1])


class Recipe(StrEnum):
    PEER = "peer"
    PAPER = "paper"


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
