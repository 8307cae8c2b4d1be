"""A validation's figures as tables of text, which the terminal and the HTML report both show."""

from dataclasses import dataclass

from fundpick.research.validate import MODEL, TITLES, Figure, Figures, Validation

_FORMATS = {
    "rank_ic": "z.3f",
    "top_six": "z.1%",
    "bottom_six": "z.1%",
    "turnover": "z.0%",
    "before_tax": "z.1%",
    "after_tax": "z.1%",
}


@dataclass(frozen=True)
class TextTable:
    title: str
    explanation: str
    headers: list[str]
    rows: list[list[str]]


def summary(result: Validation) -> str:
    return (
        f"Recipe {result.recipe} (definition {result.definition}) at {result.horizon}, on {result.source}: month-ends "
        f"from {result.first_month} to {result.last_month}, of which {result.rankings[MODEL].rank_ic.months} have "
        f"matured, with {result.funds_per_month:,} funds in a typical month and {result.versions} versions."
    )


def tables(result: Validation) -> dict[str, TextTable]:
    names, twins = list(result.rankings), result.twins
    lines = [(TITLES[name], figures) for name, figures in result.rankings.items()]
    lines += [(f"{TITLES[each.ranking]} less {TITLES[each.less].lower()}", each.figures) for each in result.differences]
    followers = [lines[0], ("The model, without the holding rule", result.without_holding_rule), *lines[1:]]
    checks = [[f"Ties for sixth place: {TITLES[name].lower()}", f"{tied:.1%}"] for name, tied in result.ties.items()]
    for third, covered in (result.range_coverage or {}).items():
        checks.append([f"Inside the 80% range: {third} tracking error", _cell(covered, ".1%")])
    found = {
        "ranking": TextTable(
            "Did the scores rank the funds?",
            "Rank IC is the correlation of the scores' ranks with those of the returns that followed; zero is chance. "
            "The top and bottom six are yearly returns above the average fund's, held for the horizon, before costs. "
            "Brackets hold 95% intervals.",
            ["Ranking", "Rank IC", "Top six", "Bottom six"],
            [_row(title, figures, "rank_ic", "top_six", "bottom_six") for title, figures in lines],
        ),
        "follower": TextTable(
            "What would a follower have kept?",
            "The follower trades on every monthly list under the holding rule, on each fund's filed terms or its "
            "group's defaults. Returns are a year above the average fund's. After tax, both are sold at the end.",
            ["Ranking", "Turnover a year", "Before tax", "After tax"],
            [_row(title, figures, "turnover", "before_tax", "after_tax") for title, figures in followers],
        ),
        "twins": TextTable(
            "Did cheaper twins stay cheaper?",
            "A case is a fund and its first cheaper twin at a month-end, followed for a year or until one stops. The "
            "years overlap. In a panel any fund may be a twin, and in the stored market only one that was on sale.",
            ["Cases", "Cut short", "Twin won", "Promised a year", "Delivered a year", "Share delivered"],
            [
                [
                    *(f"{count:,}" for count in (twins.cases, twins.cut_short)),
                    _text(twins.win_rate, ".1%"),
                    *(_text(saving, ".2%") for saving in (twins.promised, twins.delivered)),
                    _text(twins.delivered_share, ".0%"),
                ]
            ],
        ),
        "checks": TextTable(
            "Ties and ranges",
            "Ties are a share of the month-ends. Ranges are judged in each third of the funds by tracking error.",
            ["Check", "Share"],
            checks,
        ),
    }
    for figure, title in {"rank_ic": "Rank IC by year", "top_six": "Top six by year"}.items():
        rows = [
            [
                str(year.year),
                str(year.months),
                *(_text(getattr(year, figure)[name], _FORMATS[figure]) for name in names),
            ]
            for year in result.years
        ]
        found[figure] = TextTable(title, "", ["Year", "Months", *(TITLES[name] for name in names)], rows)
    return found


def _row(title: str, figures: Figures, *names: str) -> list[str]:
    return [title, *(_cell(getattr(figures, name), _FORMATS[name]) for name in names)]


def _cell(figure: Figure, spec: str) -> str:
    if figure.interval is None:
        return _text(figure.mean, spec)
    return f"{_text(figure.mean, spec)} ({figure.interval[0]:{spec}} to {figure.interval[1]:{spec}})"


def _text(value: float | None, spec: str) -> str:
    return "n/a" if value is None else format(value, spec)
