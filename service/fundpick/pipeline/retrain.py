"""Trains versions again, on request."""

from datetime import datetime
from typing import Any

from fundpick.errors import InvalidInput, NotReady
from fundpick.offered import check_offered, offered_models
from fundpick.pipeline.evaluate import evaluate
from fundpick.pipeline.history import read_history
from fundpick.pipeline.run import Outcome, Run
from fundpick.pipeline.train import complete_set, current_attempts, train
from fundpick.quant.vocabulary import DEFAULT_GROUP, Group, PromotionKind
from fundpick.store.versions import Cause, read_version


def retrain(run: Run, actor: str, asked_at: datetime, version: str | None = None, **chosen: Any) -> Outcome:
    """Train the newest cutoff of each chosen model again, or else the named version's. It goes live if it passes.

    `chosen` is any part of a model's key. A version that was trained since the request counts, so a resumed job adds
    none twice.
    """
    if (group := chosen.pop("group", "all" if version else DEFAULT_GROUP)) != "all":
        chosen["group"] = Group(group)
    check_offered(run.settings, **chosen)
    models = [key for key in offered_models(run.settings) if chosen.items() <= vars(key).items()]
    with run.database.reading() as connection:
        if named := read_version(connection, version) if version else None:
            check_offered(run.settings, **vars(named.key))
            if named.key not in models:
                raise InvalidInput(f"{named.version} is of another model than the one asked for.")
            models = [named.key]
        tried = {key: found for key in models if (found := current_attempts(connection, key))}
    if not tried:
        raise NotReady("There is no such version to retrain yet. Run `fundpick update` first.")
    outcome = Outcome()
    for group in dict.fromkeys(key.group for key in tried):
        history = read_history(run, group)
        outcome.latest_complete_day = outcome.latest_complete_day or history.market.last_day
        for done, (key, by_cutoff) in enumerate(tried.items()):
            cutoff = named.cutoff if named else max(by_cutoff)
            if key.group == group and all(attempt.trained_at < asked_at for attempt in by_cutoff.get(cutoff, [])):
                run.progress(f"Retraining: {key}", done, len(tried))
                data = complete_set(history, key, cutoff)
                cause = Cause(PromotionKind.RETRAINED, "Retrained on request", actor)
                outcome.add(*train(run, data, cause, backfilled=cutoff < max(by_cutoff)))
        evaluate(run, history.market, group)
        del history  # Only one group's market is in memory at a time.
    return outcome
