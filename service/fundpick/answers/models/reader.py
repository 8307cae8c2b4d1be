"""The model registry: versions, their cards, and the promotion log."""

from datetime import date, datetime
from typing import Any

import sqlalchemy as sa
from pydantic import Field
from sqlalchemy import Connection

from fundpick.answers.base import Answer, MarketAnswer, Page, is_simulated, paged
from fundpick.answers.evidence.reader import version_results
from fundpick.answers.evidence.schemas import EvidenceSummary
from fundpick.answers.models.queries import ModelsQuery, PromotionsQuery
from fundpick.answers.queries import AnyModel
from fundpick.quant.vocabulary import Horizon, RecipeName
from fundpick.store.tables.jobs import file_faults
from fundpick.store.tables.models import promotions, versions
from fundpick.store.versions import in_force, live_version, read_version

ACTIVE = versions.c.version.is_not_distinct_from(in_force(versions.c.recipe, versions.c.horizon, date.max))


class Version(Answer):
    version: str = Field(examples=["peer-3m-2025q3"])
    recipe: RecipeName
    horizon: Horizon
    cutoff: date = Field(description="It was trained only on labels that had ended by this day.")
    revision: int = Field(description="1, then one more for each retrain of the same cutoff.")
    active: bool = Field(description="It gives today's answers.")
    backfilled: bool = Field(description="Trained when a later quarter had already ended.")
    trained_at: datetime
    row_count: int = Field(description="Training rows: a fund on a month's end.")
    failed_gates: list[str] = Field(description="With any, it can never go live.")
    file_fault: str | None = Field(description="Why its file may not be loaded, as last seen.")


class Versions(Page[Version]):
    pass


class ClassLimits(Answer):
    lower: float = Field(description="Returns at or below this are class 0.")
    upper: float = Field(description="Returns at or above this are class 2.")
    pooled: bool = Field(description="If not, each month has its own limits, and these are their means.")


class ModelCard(Version, MarketAnswer):
    fund_count: int
    first_month: date = Field(description="The first month-end among the training rows.")
    last_month: date
    class_limits: ClassLimits
    class_counts: list[int] = Field(description="Training rows in classes 0, 1 and 2.")
    parameters: dict[str, Any] = Field(description="Of scikit-learn's RandomForestClassifier.")
    inputs: list[str]
    importances: dict[str, float] = Field(description="Mean decrease in impurity, largest first; they add up to one.")
    data_fingerprint: str = Field(description="SHA-256 of the training rows.")
    libraries: dict[str, str]
    training_seconds: float
    file: str | None = Field(description="Its name in the models folder.")
    file_bytes: int | None
    checksum: str | None = Field(description="SHA-256 of the file.")
    results: EvidenceSummary = Field(description="Of the month-ends that it answered for, once their horizon passed.")


class Promotion(Answer):
    id: int
    recipe: RecipeName
    horizon: Horizon
    version: str
    effective_from: date = Field(description="The first day it answers for; it holds until a later promotion's.")
    reason: str
    actor: str = Field(description="`pipeline`, `api` or `cli`.")
    backfilled: bool = Field(description="Filled in afterwards: it was not live at the time.")
    promoted_at: datetime


class Promotions(Page[Promotion]):
    pass


def _chosen(table: sa.Table, query: AnyModel) -> list[sa.ColumnElement[bool]]:
    return [table.c[name] == value for name in ("recipe", "horizon") if (value := getattr(query, name))]


def list_versions(connection: Connection, query: ModelsQuery) -> Versions:
    columns = [versions.c[name] for name in Version.model_fields if name in versions.c]
    select = sa.select(*columns, ACTIVE.label("active"), file_faults.c.fault.label("file_fault")).outerjoin(file_faults)
    select = select.where(*_chosen(versions, query), *([] if query.active is None else [ACTIVE.is_(query.active)]))
    newest_first = [versions.c[name].desc() for name in ("cutoff", "revision", "recipe", "horizon")]
    total, rows = paged(connection, select.order_by(*newest_first), query)
    return Versions(simulated=is_simulated(connection), total=total, items=[Version(**row) for row in rows])


def model_card(connection: Connection, version: str) -> ModelCard:
    row = read_version(connection, version)
    return ModelCard(
        **{**vars(row), "importances": dict(sorted(row.importances.items(), key=lambda item: -item[1]))},
        active=live_version(connection, row.recipe, row.horizon) == version,
        results=version_results(connection, version),
        simulated=is_simulated(connection),
    )


def list_promotions(connection: Connection, query: PromotionsQuery) -> Promotions:
    select = sa.select(promotions).where(*_chosen(promotions, query))
    if query.as_of:
        select = select.where(
            promotions.c.id
            == in_force(
                promotions.c.recipe, promotions.c.horizon, query.as_of, promotions.c.definition, promotions.c.id
            )
        )
    total, rows = paged(connection, select.order_by(promotions.c.effective_from.desc(), promotions.c.id.desc()), query)
    return Promotions(simulated=is_simulated(connection), total=total, items=[Promotion(**row) for row in rows])
