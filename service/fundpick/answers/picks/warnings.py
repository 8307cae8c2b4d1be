"""The warnings that a list's picks carry between one list and the next."""

from sqlalchemy import Connection

from fundpick.answers.picks.lists import Choice
from fundpick.answers.picks.rankings import daily_ranking
from fundpick.answers.picks.schemas import FundWarning
from fundpick.quant.market.warnings import Sign, WarningKind
from fundpick.store.notices import read_notices
from fundpick.store.predictions import Scoring

FAR_DOWN = 0.4  # A pick has fallen far once it is this share of the eligible funds below its rank on the list.


def pick_warnings(connection: Connection, choice: Choice, daily: Scoring) -> dict[str, list[FundWarning]]:
    """Return each pick's warnings on the day of `daily`, which are the predictions to compare the list with."""
    stored = read_notices(
        connection, "warnings", max(daily.day, choice.edition.day), choice.selection.funds, daily.key.group
    )
    # Another definition's ranks differ from the list's for reasons that have nothing to do with the fund.
    is_comparable = daily.day > choice.edition.day and daily.definition == choice.edition.scoring.definition
    ranks = (daily_ranking(connection, daily) if is_comparable else choice.ranking).ranks
    found = {}
    for pick in choice.selection.picks:
        signs = [Sign(**sign) for sign in stored.get(pick.fund_id, [])]
        if pick.fund_id not in ranks:
            if all(sign.kind != WarningKind.STOPPED_FILING for sign in signs):
                signs.append(Sign(WarningKind.NO_LONGER_ELIGIBLE, {"day": str(daily.day)}))
        elif ranks[pick.fund_id] - pick.rank >= FAR_DOWN * len(ranks):
            values = {"was": pick.rank, "rank": ranks[pick.fund_id], "eligible": len(ranks)}
            signs.append(Sign(WarningKind.FELL_IN_RANKING, {**values, "day": str(daily.day)}))
        found[pick.fund_id] = list(map(FundWarning.of_sign, signs))
    return found
