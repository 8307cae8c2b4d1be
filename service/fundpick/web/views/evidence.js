// The record of the model: each month-end's scores against what the funds went on to return.

import { get } from "../api.js";
import { bars, COLOURS } from "../charts.js";
import * as format from "../format.js";
import { AS_OF, advancedPanel, GROUP, HORIZON, RECIPE } from "../forms/options.js";
import { scaleOf } from "../groups.js";
import { h } from "../html.js";
import { badge, card, facts, figures, fold, hindsight, link, note } from "../parts.js";
import { only } from "../route.js";
import { table } from "../table.js";
import { said, t } from "../texts.js";
import { CLASSES, months, range } from "../words.js";
import { DAY_CHOICES } from "./lists.js";
import { verdict } from "./verdict.js";

export const needsPicks = true;
export const shares = ["group", ...DAY_CHOICES];
export const heading = () => [t("menu.evidence"), t("evidence.about")];
export const form = () => ({ fields: [GROUP, HORIZON, AS_OF], panels: [advancedPanel(RECIPE)] });
export const load = ({ query }) => get("evidence", query);

const estimate = (row, name, write) => [
  write(row[name]),
  h("small", row[`${name}_interval`] && range(write, row[`${name}_interval`])),
];
const skillColumns = ({ group }) => [
  [t("evidence.correlation"), ([, row]) => estimate(row, "rank_ic", format.fine)],
  [t("evidence.spread"), ([, row]) => estimate(row, "quintile_spread", scaleOf(group).gain)],
  [t("evidence.top_six"), ([, row]) => estimate(row, "top_six_excess", scaleOf(group).gain)],
  [t("word.months"), ([, row]) => row.months],
];

export function draw(evidence, { query }) {
  const { horizon } = evidence;
  if (!evidence.months) return [verdict(evidence, evidence), cheaperCard(evidence)];
  const units = t("evidence.units", { horizon: months(horizon) });
  const followed = { ...only(query, ["group", "horizon", "recipe"]), rebalance: "monthly" };
  const byYear = t("evidence.by_year");
  return [
    verdict(evidence, evidence, link(t("evidence.backtest"), "backtest", followed)),
    note(t("evidence.counts", { ...evidence, horizon: months(horizon) })),
    cheaperCard(evidence),
    baselinesCard(evidence, units),
    monthlyCard(evidence),
    card(
      byYear,
      { about: units },
      table(byYear, Object.entries(evidence.by_year).reverse(), [
        [t("word.year"), ([year]) => year],
        ...skillColumns(evidence),
      ]),
    ),
    note(t("evidence.scope", evidence)),
    fold(
      { id: "statistics", title: t("evidence.more") },
      h(
        "div.stack",
        topSixCard(evidence),
        groupsCard(evidence),
        evidence.classification && classesCards(evidence.classification),
      ),
    ),
  ];
}

const cheaperCard = ({ twins }) =>
  card(t("evidence.cheaper"), { about: t("evidence.cheaper_about") }, h("p", said(twins.message)));

/** A baseline is marked by how the model did against it, so green never stands beside a lead that is negative. */
function contest({ model_beat_it, model_lead_verdict }) {
  if (model_beat_it == null) return null;
  if (model_lead_verdict === "ahead") return badge(t("evidence.ahead"), "good");
  if (model_lead_verdict === "behind") return badge(t("evidence.behind"), "bad");
  return model_beat_it ? badge(t("evidence.maybe_ahead")) : badge(t("evidence.maybe_behind"), "warn");
}

function baselinesCard(evidence, units) {
  const { logistic_regression, return_12m, usual_lead } = evidence.baselines;
  const rankings = [
    [t("evidence.model"), evidence],
    [t("evidence.logistic"), logistic_regression],
    [t("evidence.momentum"), return_12m],
    [t("evidence.usual_lead"), usual_lead],
  ].filter(([, record]) => record);
  const title = t("evidence.baselines");
  return card(
    title,
    { about: `${t("evidence.same_funds")} ${units}` },
    table(title, rankings, [
      [t("evidence.ranking"), ([name, row]) => [h("div", name), contest(row)]],
      [t("evidence.lead"), ([, row]) => row !== evidence && estimate(row, "model_lead", format.score)],
      ...skillColumns(evidence),
    ]),
  );
}

/** Nobody can trade these returns, so they are folded away, and have no colour that could outshine the verdict. */
function topSixCard(evidence) {
  const { random_sets, average_fund } = evidence.baselines;
  const { gain } = scaleOf(evidence.group);
  return card(
    t("evidence.six"),
    { about: t("evidence.six_about") },
    figures([
      [
        t("evidence.six"),
        gain(evidence.picks_return),
        t("evidence.mean_return", { horizon: months(evidence.horizon) }),
      ],
      [t("word.average_fund"), gain(average_fund), t("evidence.same_spans")],
      random_sets && [t("evidence.random"), format.share(random_sets.beaten), t("evidence.of_sets", random_sets)],
      [t("measure.deflated_sharpe"), format.share(evidence.deflated_sharpe), t("evidence.tries", evidence)],
    ]),
  );
}

function monthlyCard({ monthly, simulated }) {
  const series = (name, backfilled, color) => {
    const own = monthly.filter((month) => month.backfilled === backfilled);
    return { name, color, dates: own.map((month) => month.day), values: own.map((month) => month.rank_ic) };
  };
  const about = t("evidence.monthly_about");
  return card(
    t("evidence.monthly"),
    { about },
    bars({ label: t("evidence.monthly_label"), simulated, short: true }, [
      series(t("group.live"), false, COLOURS.own),
      series(t("group.backfilled"), true, COLOURS.peer),
    ]),
  );
}

/** The market's direction is known only in hindsight, so only the paper's model is split by it. */
function groupsCard(evidence) {
  const { recipe, by_origin, by_market } = evidence;
  const title = t("evidence.groups");
  const name = ([group]) => [t(`group.${group}`), group in by_market && [" ", hindsight()]];
  return card(
    title,
    { about: t("evidence.groups_about") },
    table(title, Object.entries({ ...by_origin, ...(recipe === "paper" && by_market) }), [
      [t("evidence.group"), name],
      ...skillColumns(evidence),
    ]),
  );
}

function classesCards(classes) {
  const matrix = t("evidence.matrix");
  const several = (...values) => values.map(format.decimal).join(" · ");
  return h(
    "div.columns",
    card(
      t("evidence.classifier"),
      { about: t("evidence.classifier_about") },
      facts([
        [t("evidence.accuracy"), format.percent(classes.accuracy)],
        [t("evidence.commonest"), format.percent(classes.commonest_class_accuracy)],
        ["AUC", format.fine(classes.auc)],
        [t("evidence.precision"), several(classes.precision, classes.recall, classes.f1)],
        ["Kappa, MCC", several(classes.kappa, classes.mcc)],
      ]),
    ),
    card(
      matrix,
      { about: t("evidence.matrix_about") },
      table(
        matrix,
        [...classes.confusion_matrix.entries()],
        [
          [t("evidence.actual"), ([actual]) => CLASSES[actual]],
          ...CLASSES.map((name, predicted) => [name, ([, counts]) => format.count(counts[predicted])]),
        ],
      ),
    ),
  );
}
