import { get } from "../api.js";
import { bars, COLOURS } from "../charts.js";
import { AS_OF, controls, MODEL, names } from "../controls.js";
import { badge, card, facts, figures, h, hindsight, note, signed, table } from "../dom.js";
import * as format from "../format.js";
import { CLASSES, VERDICTS, WINDOWS } from "../words.js";

const FEWEST_MONTHS = 24;
const GROUPS = { live: "Predicted live", backfilled: "Backfilled", rising: "Rising market", falling: "Falling market" };

export const needsPicks = true;
export const shares = names(MODEL, AS_OF);
export const heading = () => ["Evidence", "Each month-end's scores, judged against what the funds went on to return."];
export const form = () => controls([...MODEL, AS_OF]);

export const verdictBadge = ({ verdict }) => badge(VERDICTS[verdict].name, VERDICTS[verdict].tone);

function finding({ months, live_months, rank_ic, verdict }, horizon) {
  if (!months || rank_ic == null) return "No month's scores can be judged yet.";
  const judged = format.plural(months, "month");
  if (months < FEWEST_MONTHS) return `Only ${judged} can be judged so far, and a verdict takes ${FEWEST_MONTHS}.`;
  const did = `${rank_ic > 0 ? "better" : "worse"} on average in the ${WINDOWS[horizon]} that followed`;
  const found = `Over ${judged}, higher-scored funds did ${did}`;
  const luck = verdict === "inconclusive" ? "but luck could explain it" : "by more than luck would usually explain";
  return `${found}, ${luck}.${live_months ? "" : " None of these months was predicted live."}`;
}

/** Whether the score has worked, in plain words. */
export function verdict(evidence, horizon, more) {
  const { tone, headline } = VERDICTS[evidence.verdict];
  const { rank_ic, rank_ic_interval: interval, backfilled_months, live_months } = evidence;
  return h(`section.verdict.${tone}`,
    h("div", h("h2", headline), h("p", finding(evidence, horizon), " ", more)),
    evidence.months > 0 && figures([
      ["Rank correlation", format.fine(rank_ic), interval && `95%: ${format.range(format.fine, interval)}`],
      ["Months live", format.count(live_months), `${backfilled_months} backfilled`],
    ]),
  );
}

const estimate = (row, name, write) =>
  [write(row[name]), h("small", row[`${name}_interval`] && format.range(write, row[`${name}_interval`]))];
const SKILL = [
  ["Months", ([, row]) => row.months],
  ["Rank correlation", ([, row]) => estimate(row, "rank_ic", format.fine)],
  ["Top fifth less bottom", ([, row]) => estimate(row, "quintile_spread", format.gain)],
  ["Top six less average", ([, row]) => estimate(row, "picks_excess", format.gain)],
];
const VERDICT = ["Verdict", ([, row]) => verdictBadge(row), "text"];

export async function body({ query }) {
  const evidence = await get("evidence", query);
  const { baselines, horizon } = evidence;
  if (!evidence.months) return verdict(evidence, horizon);
  const { logistic_regression, return_12m, random_sets } = baselines;
  const rankings = [
    ["The model", evidence], ["Logistic regression", logistic_regression], ["12-month return alone", return_12m],
  ];
  const groupName = ([name]) => [GROUPS[name], name in evidence.by_market && [" ", hindsight()]];
  const tries = `chance of beating the luckiest of ${evidence.strategies_tried} tries`;
  const groups = Object.entries({ ...evidence.by_origin, ...evidence.by_market });
  const units = `Returns are over ${WINDOWS[horizon]}, before costs. The small figures are 95% intervals.`;
  return [
    verdict(evidence, horizon),
    card("Against simpler rankings", { about: `The same funds on the same days. ${units}` },
      table("Baselines", rankings, [
        ["Ranking", ([name]) => name],
        ...SKILL,
        ["The model's lead", ([, row]) => estimate(row, "model_lead", format.score)],
        VERDICT,
      ]),
      figures([
        ["The six best scores", signed(evidence.picks_return), `mean return over ${WINDOWS[horizon]}`],
        ["The average fund", signed(baselines.average_fund), "over the same spans"],
        random_sets && ["Random sets of six beaten", format.share(random_sets.beaten), `of ${random_sets.sets}`],
        ["Deflated Sharpe", format.share(evidence.deflated_sharpe), tries],
      ]),
    ),
    monthlyCard(evidence),
    card("By year", { about: units },
      table("By year", Object.entries(evidence.by_year).reverse(), [["Year", ([year]) => year], ...SKILL]),
    ),
    card("By origin and market", { about: "Backfilled months were predicted afterwards, from data dated up to each." },
      table("By origin and market", groups, [["Group", groupName], ...SKILL, VERDICT]),
    ),
    evidence.classification && classesCards(evidence.classification),
    note(`This judges the score alone, with no criterion or filter, on returns to ${format.day(evidence.matured_by)}.`),
  ];
}

function monthlyCard({ monthly, simulated }) {
  const series = (name, backfilled, color) => {
    const months = monthly.filter((month) => month.backfilled === backfilled);
    return { name, color, dates: months.map((month) => month.day), values: months.map((month) => month.rank_ic) };
  };
  return card("Month by month", { about: "Rank correlation of score and later return: 1 is perfect, 0 is chance." },
    bars({ label: "Rank correlation by month, summarised by year below", simulated, short: true }, [
      series("Predicted live", false, COLOURS.own),
      series("Backfilled", true, COLOURS.peer),
    ]),
  );
}

const classesCards = (classes) =>
  h("div.columns",
    card("As a classifier", { about: "Walk-forward: no model saw the months that it is judged on." },
      facts([
        ["Accuracy", format.percent(classes.accuracy)],
        ["Always naming the commonest class", format.percent(classes.commonest_class_accuracy)],
        ["AUC", format.fine(classes.auc)],
        ["Precision, recall, F1", [classes.precision, classes.recall, classes.f1].map(format.decimal).join(", ")],
        ["Kappa, MCC", [classes.kappa, classes.mcc].map(format.decimal).join(", ")],
      ]),
    ),
    card("Predicted and actual", { about: "Fund-months, with a column for each prediction." },
      table("Confusion matrix", [...classes.confusion_matrix.entries()], [
        ["Went on to", ([actual]) => CLASSES[actual]],
        ...CLASSES.map((name, predicted) => [name, ([, counts]) => format.count(counts[predicted])]),
      ]),
    ),
  );
