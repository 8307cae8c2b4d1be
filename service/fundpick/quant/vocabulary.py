"""The choices that a caller makes, as they are named in code, SQL, API and docs. This module is quick to import."""

from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path
from pkgutil import iter_modules
from typing import TYPE_CHECKING, Any, Self

WINDOWS = {"1m": 21, "3m": 63, "6m": 126, "12m": 252, "24m": 504}  # These are business days.
MEASURES = ("return", "volatility", "beta", "tracking_error", "sharpe", "information_ratio")
INDICATORS = [f"{measure}_{window}" for window in WINDOWS for measure in MEASURES]
BENCHMARKS = ("cdi", "selic", "ibovespa")
MAX_PICKS = 20


class Group(StrEnum):
    """A kind of fund. A fund is compared, and perhaps ranked, only with the others of its group."""

    EQUITY = "equity"
    CASH = "cash"
    MULTIMARKET = "multimarket"
    CREDIT = "credit"
    BONDS = "bonds"
    FX = "fx"


DEFAULT_GROUP = Group.EQUITY


class Horizon(StrEnum):
    """How many months ahead a model looks."""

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
    # The API's schema is named Recipe.
    RecipeName = StrEnum("Recipe", {name.upper(): name for name in ["peer", *_RECIPE_FILES]})
    RecipeName.__doc__ = "A way of scoring funds. `peer` is the default, and `paper` is the published method."

DEFAULT_RECIPE = RecipeName.PEER


@dataclass(frozen=True)
class ModelKey:
    """Which model is meant. A model has a version for each quarter, and one of them is live."""

    recipe: RecipeName
    horizon: Horizon
    group: Group = DEFAULT_GROUP

    @classmethod
    def of(cls, holder: Any) -> Self:
        """Take the key from a row, or from anything else that has its fields as attributes."""
        return cls(RecipeName(holder.recipe), Horizon(holder.horizon), Group(holder.group))

    def __str__(self) -> str:
        return f"{self.group} {self.recipe} {self.horizon}".removeprefix(f"{DEFAULT_GROUP} ")


class PromotionKind(StrEnum):
    QUARTERLY = "quarterly"
    RETRAINED = "retrained"
    SUCCESSOR = "successor"  # It takes the place of a version whose file cannot be used.
    MANUAL = "manual"
    ROLLBACK = "rollback"  # It undoes the promotion before it, so that the next rollback goes further back.


class Criterion(StrEnum):
    """The order in which funds are picked."""

    SCORE = "score"
    LOW_VOL_HIGH_RETURN = "low_vol_high_return"
    HIGH_RETURN = "high_return"


class Audience(StrEnum):
    """A kind of investor. Each kind may buy whatever the kind before it may."""

    GENERAL = "general"
    QUALIFIED = "qualified"
    PROFESSIONAL = "professional"


class Assumptions(StrEnum):
    """Whether a backtest has an investor's delays, costs and tax, or leaves them out as the paper does."""

    REALISTIC = "realistic"
    PAPER = "paper"


class TaxRegime(StrEnum):
    """How a person's gains in a fund are taxed. A pension's tax depends on the plan, so it is never worked out."""

    EQUITY = "equity"
    EXEMPT = "exempt"
    SHORT_TERM = "short_term"
    LONG_TERM = "long_term"
    PENSION = "pension"


class EventKind(StrEnum):
    """What a client that polls is told of."""

    LIST_PUBLISHED = "list_published"
    LIST_CORRECTED = "list_corrected"
    WARNING = "warning"
    PROMOTION = "promotion"
    VERSION_REJECTED = "version_rejected"
    MONTH_REVISED = "month_revised"
    SHELF_CHANGED = "shelf_changed"
    RESTORED = "restored"
