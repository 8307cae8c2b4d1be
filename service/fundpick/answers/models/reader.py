"""Reads versions, their cards, and the promotion log."""

from sqlalchemy import Connection

from fundpick.answers.evidence.summary import record, version_results
from fundpick.answers.funds.groups import why_not_ranked
from fundpick.answers.models.queries import ModelsQuery, PromotionsQuery
from fundpick.answers.models.schemas import ModelCard, Promotion, Promotions, Version, Versions
from fundpick.answers.queries import AnyModel, ModelChoice
from fundpick.errors import NotFound
from fundpick.quant.vocabulary import DEFAULT_RECIPE
from fundpick.store.versions import live_version, previous_version, promotion_rows, read_version, version_rows
from fundpick.texts import asked_language, catalogue, text


def list_versions(connection: Connection, query: ModelsQuery) -> Versions:
    _refuse_unranked(query)
    rows = [row for row in version_rows(connection, query.chosen) if query.active in (None, row["active"])]
    items = [Version(**row) for row in rows[query.offset :][: query.limit]]
    return Versions(total=len(rows), items=items)


def model_card(connection: Connection, name: str) -> ModelCard:
    version = read_version(connection, name)
    return ModelCard(
        **vars(version)
        | vars(version.key)
        | {"importances": dict(sorted(version.importances.items(), key=lambda item: -item[1]))},
        active=live_version(connection, version.key) == name,
        record=record(connection, version.key, version.definition, version.cutoff),
        results=version_results(connection, version),
    )


def list_promotions(connection: Connection, query: PromotionsQuery) -> Promotions:
    _refuse_unranked(query)
    rows = promotion_rows(connection, query.chosen, query.as_of)
    items = [
        Promotion(**{**row, "reason": promotion_reason(row["kind"], row["reason"])})
        for row in rows[query.offset :][: query.limit]
    ]
    return Promotions(total=len(rows), items=items)


def _refuse_unranked(query: AnyModel) -> None:
    """Refuse a model that cannot exist. One that is only turned off may still have versions to list."""
    if query.group != "all" and (why := why_not_ranked(query.group, query.recipe or DEFAULT_RECIPE)):
        raise NotFound.of(why.code, **why.values)


def promotion_reason(kind: str | None, stored: str) -> str:
    """The pipeline writes its reasons in English, so a Portuguese reader gets the catalogue's in their place."""
    code = f"promotion.{kind}"
    return text(code) if asked_language() == "pt" and code in catalogue() else stored


def rollback_target(connection: Connection, query: ModelChoice) -> ModelCard:
    """Return the card of the version that was live before the one that is now."""
    live = live_version(connection, query.key)
    if not (previous := live and previous_version(connection, read_version(connection, live))):
        raise NotFound(f"No {query.key} version that this release can run was live before now.")
    return model_card(connection, previous)
