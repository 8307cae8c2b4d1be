"""The picks, why each was chosen, and what changed since the list before."""

from collections.abc import Mapping
from datetime import date
from typing import Any

from sqlalchemy import Connection

from fundpick.answers.base import FundName, Message
from fundpick.answers.funds.reader import read_funds
from fundpick.answers.funds.schemas import Terms
from fundpick.answers.picks.lists import Choice, answer_list
from fundpick.answers.picks.queries import PicksQuery
from fundpick.answers.picks.schemas import Changes, Departure, FundWarning, Pick, Picks, Reason, forecast_fields
from fundpick.quant.portfolio import selection
from fundpick.store.notices import read_notices
from fundpick.store.predictions import prediction_details
from fundpick.store.rankings import pick_warnings

REASON_COLUMNS = ["reason_inputs", "reason_contributions", "reason_percentiles"]


def picks(connection: Connection, query: PicksQuery, today: date) -> Picks:
    answered = answer_list(connection, query, today, with_previous=not query.held)
    choice, previous = answered.choice, answered.found.previous
    scoring, now = choice.edition.scoring, choice.selection.funds
    before = list(dict.fromkeys(query.held))
    if answered.previous:
        before = answered.previous.selection.funds
    shown = list({*now, *before, *(twin for pick in choice.selection.picks for twin in pick.twins)})
    rows = prediction_details(connection, scoring, shown)
    facts, warnings = read_funds(connection, shown), pick_warnings(connection, choice.edition, now, answered.daily)
    names = {fund: FundName.of({**facts[fund], "subclass_id": rows.get(fund, {}).get("subclass_id")}) for fund in shown}

    def described(pick: selection.PickedFund) -> Pick:
        row = rows[pick.fund_id]
        return Pick(
            **forecast_fields(row),
            fund=names[pick.fund_id],
            label=pick.label,
            rank=pick.rank,
            kept=pick.kept,
            can_buy=pick.can_buy,
            warnings=list(map(FundWarning.of_sign, warnings[pick.fund_id])),
            terms=Terms(**facts[pick.fund_id]),
            filler=pick.filler,
            twins=[names[twin] for twin in pick.twins],
            reasons=_reasons(row),
            other_contributions=row["score"] - scoring.base_score - sum(row["reason_contributions"]),
        )

    changes = None
    if previous or query.held:
        changes = Changes(
            since=previous.day if previous else scoring.day,
            entered=[names[fund] for fund in now if fund not in before],
            left=_departures(connection, choice, [names[fund] for fund in before if fund not in now]),
        )
    described_picks = list(map(described, choice.selection.picks))
    return Picks(**answered.fields, base_score=scoring.base_score, picks=described_picks, changes=changes)


def _reasons(row: Mapping[str, Any]) -> list[Reason]:
    parts = zip(*(row[column] for column in REASON_COLUMNS), strict=True)
    return [Reason(input=name, contribution=added, percentile=place) for name, added, place in parts]


def _departures(connection: Connection, choice: Choice, funds: list[FundName]) -> list[Departure]:
    ranks = choice.ranking.ranks
    ineligible = read_notices(
        connection,
        "ineligible",
        choice.edition.day,
        [fund.id for fund in funds if fund.id not in ranks],
        choice.edition.scoring.key.group,
    )
    departures = []
    for fund in funds:
        if rank := ranks.get(fund.id):
            reason = choice.selection.excluded.get(fund.id, "outranked")
        else:
            reason = ineligible.get(fund.id, "not_eligible")
        message = Message.of(f"left.{reason}", rank=rank, eligible=len(ranks))
        departures.append(Departure(**dict(fund), message=message, reason=reason, rank=rank))
    return departures
