from fundpick.answers.evidence.queries import EvidenceQuery
from fundpick.cli.options import AsJson, with_query
from fundpick.cli.picks import evidence_in_words
from fundpick.cli.terminal import percent, read, say, show, table
lazy from fundpick.answers.evidence import reader
lazy from fundpick.answers.evidence.schemas import Evidence, Skill


@with_query
def evidence(query: EvidenceQuery, as_json: AsJson = False) -> None:
    """Show whether the scores and the picks have worked."""
    show(read(reader.evidence, query), as_json, _describe)


def _describe(answer: Evidence) -> None:
    say(f"{answer.group} {answer.recipe} {answer.horizon}, walk-forward, against the real forward return", "bold")
    say(evidence_in_words(answer))
    say(answer.twins.message.detail)
    if not answer.months:
        return
    baselines = answer.baselines
    rivals = {"logistic regression": baselines.logistic_regression, "12-month return": baselines.return_12m}
    if baselines.usual_lead:
        rivals["median day against the CDI"] = baselines.usual_lead
    rows: list[tuple[str, Evidence | Skill]] = [
        ("The model", answer),
        *((name[0].upper() + name[1:], skill) for name, skill in rivals.items()),
        *((f"The model, {origin}", skill) for origin, skill in answer.by_origin.items()),
        *((f"The model, {market} market", skill) for market, skill in answer.by_market.items()),
        *((f"The model, {year}", skill) for year, skill in answer.by_year.items()),
    ]
    table(
        ["*", ">Months", ">Rank IC", ">95% interval", ">Top - bottom fifth", ">Six - average"],
        (
            [
                name,
                skill.months,
                f"{skill.rank_ic:+.3f}",
                skill.rank_ic_interval and "{:+.3f} to {:+.3f}".format(*skill.rank_ic_interval),
                percent(skill.quintile_spread),
                percent(skill.top_six_excess),
            ]
            for name, skill in rows
            if skill.months
        ),
    )
    say(f"Returns are per {answer.horizon}, before costs. The average fund returned {percent(baselines.average_fund)}.")
    for name, baseline in rivals.items():
        if baseline.model_lead is not None:
            outcome = "beat" if baseline.model_beat_it else "did not beat"
            luck = ", which may be luck" if baseline.model_lead_verdict == "inconclusive" else ""
            say(f"The model {outcome} the {name}: its lead in rank IC is {baseline.model_lead:+.3f}{luck}.")
    if baselines.random_sets:
        say(f"The six best scores beat {percent(baselines.random_sets.beaten)} of random sets of six.")
    if measures := answer.classification:
        commonest = percent(measures.commonest_class_accuracy)
        say(f"Accuracy is {percent(measures.accuracy)}; always answering the commonest class gives {commonest}.")
