"""A market with its funds' facts: everything that training, scoring and validation read."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import date
from functools import cached_property

import polars as pl

from fundpick.quant.features.compute import FeatureSet, compute_features
from fundpick.quant.groups import DEFAULT_PEERS, PeerGroup
from fundpick.quant.market.calendar import month_ends
from fundpick.quant.market.eligibility import universe
from fundpick.quant.market.membership import membership, month_end_deviations
from fundpick.quant.market.series import Market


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
