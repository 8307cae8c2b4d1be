"""The names of the figures that are stored for each judged month. Reading them needs no heavy library."""

RANDOM_SETS = 200

# Each way of ranking the funds, and the column that holds its score.
RANKINGS = {"model": "score", "logistic": "baseline_score", "momentum": "return_12m"}
FIGURES = [
    "average_return",
    "auc",
    *(f"{ranking}_{figure}" for ranking in RANKINGS for figure in ("rank_ic", "quintile_spread", "picks_return")),
]
