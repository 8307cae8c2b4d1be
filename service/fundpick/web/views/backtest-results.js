// What a backtest returned: in all, as curves, period by period, and in measures of risk.

import { benchmarks, COLOURS, lines, riskReturn } from "../charts.js";
import * as format from "../format.js";
import { BENCHMARK_NAMES, ofCdi, SCALES } from "../groups.js";
import { h } from "../html.js";
import { badge, card, figures, fold, fundLink, hindsight, list, sentences, signed } from "../parts.js";
import { table } from "../table.js";
import { counted, said, t } from "../texts.js";
import { fundCount } from "../words.js";

const MOST_ROWS = 100;
const STRATEGY = t("backtest.strategy");
const AVERAGE = t("word.average_fund");
const EXTREMES = { best: t("backtest.best"), worst: t("backtest.worst") };
const formatsOf = ({ gain, percent }) => ({
  total_return: (value) => signed(value, gain),
  after_tax: (value) => signed(value, gain),
  annual_return: (value) => signed(value, gain),
  volatility: percent,
  max_drawdown: percent,
  sharpe: format.decimal,
  sortino: format.decimal,
  calmar: format.decimal,
  omega: format.decimal,
  deflated_sharpe: format.share,
  turnover: format.share,
});

export function resultCards(test) {
  // The best and worst combinations are known only afterwards, so they belong to the paper's experiment alone.
  const withHindsight = test.assumptions === "paper" && test.portfolios.name.length > 1;
  return [
    totalsCard(test),
    curvesCard(test, withHindsight),
    periodsCard(test, withHindsight),
    measuresCard(test, withHindsight),
    withHindsight && combinationsCard(test),
  ];
}

function totalsCard({ total, measures, benchmark }) {
  const { gain, percent, benchmarks: shown } = SCALES[benchmark];
  const yearly = (curve) => t("backtest.yearly", { gain: gain(measures[curve].annual_return) });
  const share = benchmark === "cdi" && ofCdi(total.all_funds / total.cdi);
  return h(
    "div.card",
    figures([
      share
        ? [STRATEGY, share, `${gain(total.all_funds)} · ${yearly("all_funds")}`]
        : [STRATEGY, gain(total.all_funds), yearly("all_funds")],
      total.after_tax != null && [t("measure.after_tax"), gain(total.after_tax), t("backtest.tax")],
      ...shown.map((name) => [BENCHMARK_NAMES[name], gain(total[name]), yearly(name)]),
      total.average_fund != null && [AVERAGE, gain(total.average_fund), t("backtest.before_costs")],
      [t("measure.max_drawdown"), percent(measures.all_funds.max_drawdown), t("backtest.of_strategy")],
    ]),
  );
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
      ...benchmarks(test.benchmark, (name) => curves[name]),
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
  const scale = SCALES[test.benchmark];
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
      (row) => [scale.gain(row[side]), h("small.inline", row[`${side}_portfolio`])],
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
        [STRATEGY, (row) => scale.earned(row.all_funds, row.all_funds / row.cdi)],
        ...scale.benchmarks.map((name) => [BENCHMARK_NAMES[name], (row) => scale.gain(row[name])]),
        test.total.average_fund != null && [AVERAGE, (row) => scale.gain(row.average_fund)],
        extreme(EXTREMES.best, "highest"),
        extreme(EXTREMES.worst, "lowest"),
        [t("backtest.held"), (row) => row.funds && held(row), "text"],
      ],
    ),
  );
}

function measuresCard({ measures, ...test }, withHindsight) {
  const scale = SCALES[test.benchmark];
  const column = (title, curve) => [title, ([name, write]) => write(measures[curve][name])];
  const extreme = (side) =>
    withHindsight && column([`${EXTREMES[side]} (${test[`${side}_portfolio`]}) `, hindsight()], side);
  const title = t("backtest.risk");
  return card(
    title,
    {},
    table(title, Object.entries(formatsOf(scale)), [
      [t("word.measure"), ([name]) => t(`measure.${name}`)],
      column(STRATEGY, "all_funds"),
      ...scale.benchmarks.map((name) => column(BENCHMARK_NAMES[name], name)),
      test.total.average_fund != null && column(AVERAGE, "average_fund"),
      extreme("best"),
      extreme("worst"),
    ]),
  );
}

function combinationsCard({ portfolios, measures, simulated, benchmark, portfolio_count }) {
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
      single(BENCHMARK_NAMES[benchmark], measures[benchmark], COLOURS[benchmark]),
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
