import polars as pl
import pytest

from fundpick.quant.features.twins import Twins
from fundpick.quant.portfolio.selection import Ranking, Rules, select
from fundpick.quant.vocabulary import Criterion


def funds(**changes):
    """a to h, with falling scores, all in class 2 and unrelated, unless a change says otherwise."""
    rows = [
        {"fund_id": fund, "predicted_class": 2, "score": 1 - at / 10, "return_1m": 0.0, "volatility_1m": 0.1}
        | {"barred": None, "manager_key": fund, "single_stock": False, "twins": [], "net_assets": None}
        | changes.get(fund, {})
        for at, fund in enumerate("abcdefgh")
    ]
    return pl.DataFrame(
        rows[::-1], schema_overrides={"twins": pl.List(pl.String), "barred": pl.String, "net_assets": pl.Float64}
    )


def selected(
    frame, criterion=Criterion.SCORE, diversify=False, held="", filtered=None, cheaper=None, bars=None, **rules
):
    twins = Twins(dict(frame["fund_id", "twins"].rows()), cheaper or {})
    return select(Ranking.of(frame, twins, bars), Rules(criterion, diversify, **rules), list(held), filtered)


def chosen(*arguments, **options):
    return "".join(selected(*arguments, **options).funds)


def test_score_takes_the_best_of_any_class_that_is_not_barred():
    assert chosen(funds(a={"predicted_class": 1}, b={"barred": "frozen"})) == "acdefg"


def test_ties_go_to_the_higher_return_then_the_lower_id():
    assert chosen(funds(b={"score": 1.0}, c={"score": 1.0, "return_1m": 0.01}), count=3) == "cab"


def test_low_volatility_and_high_return_adds_two_ranks_among_class_two():
    measures = {"a": (0.04, 0.4), "b": (0.03, 0.1), "c": (0.02, 0.3), "d": (0.01, 0.2)}
    changes = {fund: {"return_1m": gain, "volatility_1m": risk} for fund, (gain, risk) in measures.items()}
    others = {fund: {"predicted_class": 1, "return_1m": 0.025, "volatility_1m": 0.9} for fund in "efgh"}
    picks = selected(funds(**changes, **others), Criterion.LOW_VOL_HIGH_RETURN).picks

    assert [(pick.label, pick.fund_id, pick.filler) for pick in picks] == [
        *zip("ABCD", "bacd", [False] * 4, strict=True),
        ("E", "e", True),
        ("F", "f", True),
    ]


def test_high_return_ignores_a_better_return_outside_class_two():
    frame = funds(h={"return_1m": 0.1}, g={"return_1m": 0.2, "predicted_class": 0})
    assert chosen(frame, Criterion.HIGH_RETURN, count=2) == "ha"


def test_a_twin_is_skipped_and_listed_under_its_pick():
    frame = funds(a={"twins": ["b"]}, b={"twins": ["a", "c"]}, c={"twins": ["b"]})
    picks = selected(frame, diversify=True).picks
    assert [(pick.fund_id, pick.twins) for pick in picks[:2]] == [("a", ["b"]), ("c", [])]
    assert chosen(frame) == "abcdef"


def test_caps_hold_while_others_remain():
    frame = funds(**{fund: {"manager_key": "x"} for fund in "abc"}, **{fund: {"single_stock": True} for fund in "de"})
    assert chosen(frame, diversify=True) == "abdfgh"
    assert chosen(frame, diversify=True, count=7) == "abcdfgh"


def test_twins_never_fill_a_short_list():
    assert chosen(funds(a={"twins": list("bcdefg")}), diversify=True) == "ah"


def test_a_held_fund_stays_within_twice_the_lists_length_and_the_best_others_fill_the_rest():
    picks = selected(funds(), held="de", count=2, keep_within=0.25).picks
    assert [(pick.fund_id, pick.rank, pick.kept) for pick in picks] == [("a", 1, False), ("d", 4, True)]


@pytest.mark.parametrize(("keep_within", "expected"), [(0, "a"), (0.25, "a"), (0.5, "a"), (0.625, "e"), (1, "e")])
def test_keep_within_is_a_share_of_the_eligible_funds(keep_within, expected):
    assert chosen(funds(), held="e", count=1, keep_within=keep_within) == expected


def test_a_kept_fund_counts_toward_the_caps_and_shuts_out_its_copies():
    frame = funds(e={"twins": ["a"], "manager_key": "x"}, b={"manager_key": "x"}, c={"manager_key": "x"})
    found = selected(frame, diversify=True, held="e", count=3, keep_within=0.25)
    assert (found.funds, found.excluded) == (list("bde"), {"a": "near_copy", "c": "manager_cap"})


def test_a_held_fund_goes_if_it_is_winding_up_unknown_or_one_too_many():
    frame = funds(c={"barred": "liquidation"})
    assert chosen(frame, held="cz", count=2, keep_within=1) == "ab"
    assert chosen(frame, held="efg", count=2, keep_within=1) == "ef"


@pytest.mark.parametrize(
    "limit",
    [{"filtered": {"b": "audience"}}, {"bars": {"b": ["master"]}}, {"bars": {"b": ["may_be_closed"]}}],
)
@pytest.mark.parametrize("keep_within", [0, 0.25])
def test_a_limit_on_buying_never_forces_a_sale(limit, keep_within):
    options = {"count": 2, "keep_within": keep_within, "include_closed": False} | limit
    assert chosen(funds(), **options) == "ac"
    picks = selected(funds(), held="b", **options).picks
    assert [(pick.fund_id, pick.can_buy) for pick in picks] == [("a", True), ("b", False)]


def test_a_fund_that_seems_closed_is_bought_only_on_request():
    options = {"count": 2, "bars": {"a": ["may_be_closed"]}}
    assert selected(funds(), include_closed=False, **options).excluded == {"a": "may_be_closed"}
    assert chosen(funds(), include_closed=True, **options) == "ab"


def test_a_fund_for_one_kind_of_client_is_picked_only_for_a_holder_of_that_kind():
    bars = {"a": ["for_companies"], "b": ["for_private_banking"], "h": ["for_companies"]}
    assert chosen(funds(), count=2, bars=bars, any_clientele=False) == "cd"
    assert chosen(funds(), count=2, bars=bars, any_clientele=False, held="h") == "ac"


def test_unsuitable_funds_leave_the_list_short_and_each_has_its_reason():
    frame = funds(a={"single_stock": True}, b={"net_assets": 9.9e6}, c={"net_assets": 1e7}, e={"predicted_class": 0})
    frame = frame.with_columns(expected_excess=pl.col("score") - 0.55)
    found = selected(frame, include_trailing=False, include_single_stock=False, min_net_assets=1e7)
    assert found.funds == ["c", "d"]
    assert found.excluded == {"a": "single_stock", "b": "too_small"} | dict.fromkeys("efgh", "expected_to_trail")


def test_the_cheapest_twin_that_passes_the_filters_takes_the_place():
    options = {"diversify": True, "prefer_cheaper_twin": True, "count": 2, "cheaper": {"a": ["h", "g"], "g": ["h"]}}
    found = selected(funds(), **options)
    assert [(pick.fund_id, pick.twins) for pick in found.picks] == [("b", []), ("h", ["a"])]
    assert found.excluded == {"a": "cheaper_twin"}
    assert chosen(funds(), filtered={"h": "audience"}, **options) == "bg"


def test_twins_that_are_each_cheaper_than_the_other_take_one_place():
    frame, circle = funds(a={"twins": ["b"]}, b={"twins": ["a"]}), {"a": ["b"], "b": ["a"]}
    assert chosen(frame, diversify=True, prefer_cheaper_twin=True, count=2, cheaper=circle) == "bc"
