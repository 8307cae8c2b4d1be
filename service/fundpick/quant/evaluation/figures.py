"""The names of the figures that are stored for each judged month. Reading them needs no heavy library."""

RANDOM_SETS = 200

# Each way of ranking the funds, and the column that holds its score.
RANKINGS = {"model": "score", "logistic": "baseline_score", "momentum": "return_12m"}
# A group that is measured against the CDI has one more plain rule. Its score is worked out when it is judged.
USUAL_LEAD = "usual_lead"
_OF_A_RANKING = ("rank_ic", "quintile_spread", "picks_return")
FIGURES = [
    "average_return",
    "auc",
    *(f"{ranking}_{figure}" for ranking in (*RANKINGS, USUAL_LEAD) for figure in _OF_A_RANKING),
]
