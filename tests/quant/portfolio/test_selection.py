import polars as pl

from fundpick.quant.portfolio.selection import select
from fundpick.quant.vocabulary import Criterion


def funds(**changes):
    """a to h, with falling scores, all in class 2 and unrelated, unless a change says otherwise."""
    rows = [
        {"fund_id": fund, "predicted_class": 2, "score": 1 - at / 10, "return_1m": 0.0, "volatility_1m": 0.1}
        | {"barred": None, "manager_key": fund, "single_stock": False, "twins": []}
        | changes.get(fund, {})
        for at, fund in enumerate("abcdefgh")
    ]
    return pl.DataFrame(rows[::-1], schema_overrides={"twins": pl.List(pl.String), "barred": pl.String})


def chosen(frame, criterion=Criterion.SCORE, diversify=False, count=6):
    return "".join(pick.fund_id for pick in select(frame, criterion, diversify=diversify, count=count))


def test_score_takes_the_best_of_any_class_that_is_not_barred():
    assert chosen(funds(a={"predicted_class": 1}, b={"barred": "frozen"})) == "acdefg"


def test_ties_go_to_the_higher_return_then_the_lower_id():
    assert chosen(funds(b={"score": 1.0}, c={"score": 1.0, "return_1m": 0.01}), count=3) == "cab"


def test_low_volatility_and_high_return_adds_two_ranks_among_class_two():
    measures = {"a": (0.04, 0.4), "b": (0.03, 0.1), "c": (0.02, 0.3), "d": (0.01, 0.2)}
    changes = {fund: {"return_1m": gain, "volatility_1m": risk} for fund, (gain, risk) in measures.items()}
    others = {fund: {"predicted_class": 1, "return_1m": 0.025, "volatility_1m": 0.9} for fund in "efgh"}
    picks = select(funds(**changes, **others), Criterion.LOW_VOL_HIGH_RETURN, diversify=False)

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
    picks = select(frame, Criterion.SCORE, diversify=True)
    assert [(pick.fund_id, pick.twins) for pick in picks[:2]] == [("a", ["b"]), ("c", [])]
    assert chosen(frame) == "abcdef"


def test_caps_hold_while_others_remain():
    frame = funds(**{fund: {"manager_key": "x"} for fund in "abc"}, **{fund: {"single_stock": True} for fund in "de"})
    assert chosen(frame, diversify=True) == "abdfgh"
    assert chosen(frame, diversify=True, count=7) == "abcdfgh"


def test_twins_never_fill_a_short_list():
    assert chosen(funds(a={"twins": list("bcdefg")}), diversify=True) == "ah"
