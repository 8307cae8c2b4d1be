// The backtests of the picks, of last month's winners, and of the reader's own funds.

import { get } from "../api.js";
import { benchmarks, COLOURS, lines, riskReturn } from "../charts.js";
import { csv } from "../download.js";
import * as format from "../format.js";
import {
  ASSUMPTIONS,
  advancedPanel,
  COUNT,
  field,
  filtersPanel,
  HORIZON,
  KEEP_WITHIN,
  menu,
  names,
  ORDER,
  options,
  RECIPE,
  SELECTION,
  SINGLE_STOCK,
} from "../forms/options.js";
import { MONTH, wholeNumber } from "../forms/typed.js";
import { h } from "../html.js";
import { asLeft } from "../memory.js";
import {
  backfilled,
  badge,
  card,
  empty,
  figures,
  fold,
  fundLink,
  hindsight,
  list,
  sentences,
  signed,
  simulatedBadge,
  tabs,
} from "../parts.js";
import { here } from "../route.js";
import { table } from "../table.js";
import { counted, said, t } from "../texts.js";
import { fundCount, range } from "../words.js";

const MOST_ROWS = 100;
const SPAN = [field("start", { kind: MONTH }), field("end", { kind: MONTH })];
const COST = menu(
  "cost_per_trade",
  ["0", "0.001", "0.0025", "0.005", "0.01"].map((cost) => [cost, format.fee(cost)]),
);
const SIZE = field("size", { kind: wholeNumber(1, 20), placeholder: "4" });
const WEIGHTING = menu("weighting", options("weighting", "equal", "score"));
const FIXED_LIST = [menu("rebalance", options("rebalance", "never", "quarterly", "monthly")), COST, ASSUMPTIONS, SIZE];
const OWN_FUNDS = field("funds", { label: t("backtest.own_funds"), most: 20 });

const STRATEGY = t("backtest.strategy");
const AVERAGE = t("word.average_fund");
const EXTREMES = { best: t("backtest.best"), worst: t("backtest.worst") };
const MEASURES = {
  total_return: signed,
  after_tax: signed,
  annual_return: signed,
  volatility: format.percent,
  max_drawdown: format.percent,
  sharpe: format.decimal,
  sortino: format.decimal,
  calmar: format.decimal,
  omega: format.decimal,
  deflated_sharpe: format.share,
  turnover: format.share,
};

const pathOf = (subject) => (subject ? `backtests/${subject}` : "backtests");

function backtest(title, about, form, shares = []) {
  return {
    title,
    shares: [...shares, ...names(SPAN)],
    heading: () => [t("menu.backtest"), about],
    tabs: (place) =>
      tabs(
        STRATEGY,
        Object.entries(BACKTESTS).map(([path, view]) => [view.title, asLeft(path, view.shares), path === place.path]),
      ),
    form,
    load: ({ subject, query }) => (subject === "custom" && !query.funds ? null : get(pathOf(subject), query)),
    draw,
  };
}

export const BACKTESTS = {
  backtest: backtest(
    t("backtest.picks"),
    t("backtest.picks_about"),
    () => ({
      fields: [...SPAN, HORIZON, menu("rebalance", options("rebalance", "quarterly", "monthly"))],
      panels: [
        filtersPanel(COUNT, SINGLE_STOCK),
        advancedPanel(RECIPE, ORDER, KEEP_WITHIN, WEIGHTING, COST, ASSUMPTIONS, SIZE),
      ],
    }),
    SELECTION,
  ),
  "backtest/custom": backtest(t("backtest.custom"), t("backtest.custom_about"), () => ({
    fields: [OWN_FUNDS, ...SPAN],
    panels: [advancedPanel(FIXED_LIST)],
  })),
  "backtest/naive": backtest(t("backtest.naive"), t("backtest.naive_about"), () => ({
    fields: SPAN,
    panels: [advancedPanel({ ...COUNT, placeholder: "20" }, FIXED_LIST)],
  })),
};

function draw(test, { subject }) {
  if (!test) return h("div.card", empty(t("backtest.choose"), t("backtest.choose_text")));
  const { total, measures } = test;
  // The best and worst combinations are known only afterwards, so they belong to the paper's experiment alone.
  const withHindsight = test.assumptions === "paper" && test.portfolios.name.length > 1;
  const yearly = (curve) => t("backtest.yearly", { gain: format.gain(measures[curve].annual_return) });
  return [
    h(
      "div.provenance",
      h(
        "p",
        h("strong", range(format.month, [test.start, test.end])),
        simulatedBadge(test),
        test.periods.some((period) => period.backfilled) && backfilled(),
        subject === "custom" && hindsight(),
        test.assumptions === "paper" && badge(t("backtest.no_costs"), "warn"),
      ),
      h("div.actions", csv(pathOf(subject), here().query)),
    ),
    h(
      "div.card",
      figures([
        [STRATEGY, format.gain(total.all_funds), yearly("all_funds")],
        total.after_tax != null && [t("measure.after_tax"), format.gain(total.after_tax), t("backtest.tax")],
        ["Ibovespa", format.gain(total.ibovespa), yearly("ibovespa")],
        ["CDI", format.gain(total.cdi), yearly("cdi")],
        total.average_fund != null && [AVERAGE, format.gain(total.average_fund), t("backtest.before_costs")],
        [t("measure.max_drawdown"), format.percent(measures.all_funds.max_drawdown), t("backtest.of_strategy")],
      ]),
    ),
    curvesCard(test, withHindsight),
    periodsCard(test, withHindsight),
    measuresCard(test, withHindsight),
    withHindsight && combinationsCard(test),
  ];
}

function curvesCard({ curves, simulated, messages, ...test }, withHindsight) {
  const extreme = (side, dash) => ({
    name: t("backtest.extreme", { side: EXTREMES[side], name: test[`${side}_portfolio`] }),
    values: curves[side],
    color: COLOURS.faint,
    dash,
    width: 1,
  });
  const notes = messages.filter((message) => withHindsight || message.code !== "backtest.hindsight");
  return card(
    t("chart.cumulative"),
    { about: test.assumptions === "paper" ? t("backtest.curve_about_paper") : t("backtest.curve_about") },
    lines({ label: t("backtest.curve_label"), simulated }, curves.dates, [
      { name: STRATEGY, values: curves.all_funds, color: COLOURS.own, width: 2.4 },
      ...benchmarks(curves.cdi, curves.ibovespa),
      ...(test.total.average_fund == null ? [] : [{ name: AVERAGE, values: curves.average_fund, color: COLOURS.peer }]),
      ...(withHindsight ? [extreme("best", "solid"), extreme("worst", "dot")] : []),
    ]),
    notes.length > 0 && h("div.callout.note", list(notes.map(said))),
  );
}

function periodName({ name, partial }) {
  const [year, quarter] = name.split("Q");
  const text = quarter ? t("backtest.quarter", { year, quarter }) : format.month(name);
  return [h("span.nowrap", text), partial && h("small", t("backtest.part"))];
}

function periodsCard(test, withHindsight) {
  const stoppedMark = badge(t("backtest.stopped"), "warn");
  const held = ({ name, funds, stopped, signal }) =>
    fold(
      { id: `held in ${name}`, title: [fundCount(funds.length), stopped.length > 0 && stoppedMark] },
      h(
        "ol.held",
        funds.map((id) =>
          h(
            "li",
            fundLink({ id, short_name: test.short_names[id] }, { as_of: signal }),
            " ",
            stopped.includes(id) && stoppedMark,
          ),
        ),
      ),
    );
  const extreme = (title, side) =>
    withHindsight && [
      [title, " ", hindsight()],
      (row) => [format.gain(row[side]), h("small.inline", row[`${side}_portfolio`])],
    ];
  const totals = [{ ...test.total, name: t("backtest.compounded") }];
  if (test.assumptions === "paper") totals.push({ ...test.sum_of_quarters, name: t("backtest.added") });
  const title = t("backtest.periods");
  const about = sentences(t("backtest.newest_first"), withHindsight && t("backtest.chosen_anew"));
  return card(
    title,
    { about },
    table(
      title,
      [...totals, ...test.periods.toReversed()],
      [
        [t("word.period"), (row) => (row.funds ? periodName(row) : h("b.total", row.name))],
        [STRATEGY, (row) => signed(row.all_funds)],
        ["Ibovespa", (row) => format.gain(row.ibovespa)],
        ["CDI", (row) => format.gain(row.cdi)],
        test.total.average_fund != null && [AVERAGE, (row) => format.gain(row.average_fund)],
        extreme(EXTREMES.best, "highest"),
        extreme(EXTREMES.worst, "lowest"),
        [t("backtest.held"), (row) => row.funds && held(row), "text"],
      ],
    ),
  );
}

function measuresCard({ measures, ...test }, withHindsight) {
  const column = (title, curve) => [title, ([name, write]) => write(measures[curve][name])];
  const extreme = (side) =>
    withHindsight && column([`${EXTREMES[side]} (${test[`${side}_portfolio`]}) `, hindsight()], side);
  const title = t("backtest.risk");
  return card(
    title,
    {},
    table(title, Object.entries(MEASURES), [
      [t("word.measure"), ([name]) => t(`measure.${name}`)],
      column(STRATEGY, "all_funds"),
      column("Ibovespa", "ibovespa"),
      column("CDI", "cdi"),
      test.total.average_fund != null && column(AVERAGE, "average_fund"),
      extreme("best"),
      extreme("worst"),
    ]),
  );
}

function combinationsCard({ portfolios, measures, simulated, portfolio_count }) {
  const points = portfolios.name.map((name, at) => [name, portfolios.volatility[at], portfolios.annual_return[at]]);
  const single = (name, { volatility, annual_return }, color) => ({
    name,
    color,
    size: 15,
    points: [[name, volatility, annual_return]],
  });
  const about = t("backtest.combinations_about");
  return card(
    counted("count.combinations", portfolio_count),
    { about, aside: hindsight() },
    riskReturn({ label: t("backtest.combinations_label"), simulated }, t("measure.annual_return"), [
      { name: t("portfolios.title"), points, color: COLOURS.faint, size: points.length > 100 ? 4 : 10 },
      single(STRATEGY, measures.all_funds, COLOURS.own),
      single("Ibovespa", measures.ibovespa, COLOURS.ibovespa),
    ]),
    fold(
      { id: "combinations", title: t("backtest.combinations_table") },
      table(t("portfolios.title"), points.toSorted((one, other) => other[2] - one[2]).slice(0, MOST_ROWS), [
        [t("menu.funds"), ([name]) => name],
        [t("measure.annual_return"), ([, , gain]) => signed(gain)],
        [t("measure.volatility"), ([, volatility]) => format.percent(volatility)],
      ]),
    ),
  );
}
