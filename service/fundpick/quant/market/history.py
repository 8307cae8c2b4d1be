"""A market with its funds' facts: everything that training, scoring and validation read."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import date
from functools import cached_property

import polars as pl

from fundpick.quant.features.compute import FeatureSet, compute_features
from fundpick.quant.features.twins import Twins
from fundpick.quant.groups import DEFAULT_PEERS, PeerGroup
from fundpick.quant.market.buying import BUYING_FACTS, Bar, why_not_buyable
from fundpick.quant.market.calendar import month_ends
from fundpick.quant.market.eligibility import universe
from fundpick.quant.market.facts import FACTS, facts_on
from fundpick.quant.market.membership import membership, month_end_deviations
from fundpick.quant.market.series import Market
from fundpick.quant.market.warnings import may_be_closed

BARS_NEED = ["fund_id", "subclass_id", "barred", "net_assets", "shareholders"]


@dataclass(frozen=True)
class History:
    """It remembers each day's universe and features, so that none is computed twice."""

    market: Market
    timeline: pl.DataFrame  # The funds' facts, as a TIMELINE.
    min_shareholders: int
    blockers: Sequence[str] = ()  # These say why the market ends before the stored quotes do.
    group: PeerGroup = DEFAULT_PEERS
    stored_members: pl.DataFrame | None = None  # The funds' MEMBERSHIP. By default it is worked out from this market.
    _universes: dict[date, pl.DataFrame | None] = field(default_factory=dict, init=False)
    _features: dict[tuple[FeatureSet, date, str], pl.DataFrame] = field(default_factory=dict, init=False)
    _bars: dict[tuple[date, str], dict[str, list[str]]] = field(default_factory=dict, init=False)
    _month_end_rows: dict[tuple[FeatureSet, ...], pl.DataFrame] = field(default_factory=dict, init=False)

    @cached_property
    def month_ends(self) -> list[date]:
        return month_ends(self.market.first_day, self.market.last_day, self.market.calendar)

    @cached_property
    def members(self) -> pl.DataFrame:
        if self.stored_members is not None:
            return self.stored_members
        # Only a group that is measured against the CDI depends on deviations from it.
        days = self.month_ends if self.group.benchmark == "cdi" else []
        return membership(self.timeline, month_end_deviations(self.market, days))

    def universes(self, days: Iterable[date]) -> dict[date, pl.DataFrame]:
        """Return the eligible funds of those `days` that have any, oldest first."""
        wanted = sorted(days)
        if new := [day for day in wanted if day not in self._universes]:
            rows = universe(self.market, self.timeline, new, self.min_shareholders, self.group, self.members)
            self._universes.update(dict.fromkeys(new))
            if rows.height:
                self._universes.update({part["day"][0]: part for part in rows.partition_by("day")})
        return {day: found for day in wanted if (found := self._universes.get(day)) is not None}

    def twins(self, day: date) -> Twins:
        return Twins.among(self.market, day, self.universes([day])[day]["fund_id"].to_list(), self.group)

    def bars(self, day: date, stored: pl.DataFrame | None = None) -> dict[str, list[str]]:
        """Return why a list would not buy each fund of a day's universe, whether measured now or `stored` long ago."""
        rows = self.universes([day])[day] if stored is None else stored
        if (key := (day, rows["fund_id"].str.join(" ").item())) not in self._bars:
            lines = rows.select("day", *BARS_NEED)
            closed = may_be_closed(self.market, self.market.row(day), self.market.columns(lines["fund_id"].to_list()))
            lines = facts_on(self.timeline, lines, {name: FACTS[name] for name in BUYING_FACTS})
            found = why_not_buyable(frozen=pl.col("barred") == Bar.FROZEN, may_be_closed=pl.lit(pl.Series(closed)))
            # The universe also knows which funds can be bought, but are not what their group promises.
            unfit = pl.when(~pl.col("barred").is_in([bar.value for bar in Bar])).then("barred")
            bars = lines.select("fund_id", bars=pl.concat_list(unfit, found).list.drop_nulls())
            self._bars[key] = {fund: own for fund, own in bars.iter_rows() if own}
        return self._bars[key]

    def with_features(self, rows: pl.DataFrame, feature_sets: Sequence[FeatureSet]) -> pl.DataFrame:
        """Add the features to one day's universe, whether it was measured now or stored long ago."""
        day, funds = rows["day"][0], rows["fund_id"].str.join(" ").item()
        for features in feature_sets:
            if (features, day, funds) not in self._features:
                self._features[features, day, funds] = compute_features(self.market, rows, features)
            rows = rows.hstack(self._features[features, day, funds])
        return rows

    def month_end_rows(self, feature_sets: Sequence[FeatureSet] = ()) -> pl.DataFrame:
        """Return a row for each month-end and eligible fund, with these features. It is empty if there is none."""
        if (key := tuple(feature_sets)) not in self._month_end_rows:
            months = [self.with_features(rows, key) for rows in self.universes(self.month_ends).values()]
            self._month_end_rows[key] = pl.concat(months, rechunk=True) if months else pl.DataFrame()
        return self._month_end_rows[key]
