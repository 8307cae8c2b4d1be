import { get } from "../api.js";
import { benchmarks, COLOURS, lines, riskReturn } from "../charts.js";
import { amount, choice, controls, COUNT, FILTERS, MODEL, names, ORDER, SELECTION, tabs } from "../controls.js";
import { backfilled, badge, card, empty, figures, fundLink, h, hindsight, link, list, signed, table } from "../dom.js";
import * as format from "../format.js";
import { href, only } from "../route.js";

const month = (name, label) => ({ name, label, type: "month", min: "2000-01", pattern: "\\d{4}-\\d\\d", placeholder: "YYYY-MM" });
const SPAN = [month("start", "From"), month("end", "To"), choice("assumptions", "Assumptions", { realistic: "Realistic", paper: "The paper's" })];
const TRADING = [
  choice("rebalance", "Rebalance", { quarterly: "Quarterly", monthly: "Monthly" }),
  choice("cost_per_trade", "Cost per trade", { "": "None", 0.001: "0.1%", 0.0025: "0.25%", 0.005: "0.5%", 0.01: "1%" }),
  { ...amount("size", "Funds per combination", 4), min: 1, max: 20 },
];
const WEIGHTING = choice("weighting", "Weights", { equal: "Equal", score: "By score" });
const FUNDS = { name: "funds", label: "CNPJs of 1 to 20 funds, with commas", type: "search" };
const STRATEGIES = {
  "": { title: "The picks", fields: [...MODEL, ...SPAN], more: [...ORDER, COUNT, WEIGHTING, ...TRADING, ...FILTERS] },
  naive: { title: "Last month's winners", fields: SPAN, more: [{ ...COUNT, placeholder: 20 }, ...TRADING] },
  custom: { title: "Your own funds", fields: [FUNDS, ...SPAN], more: TRADING },
};
const MEASURES = [
  ["total_return", "Total return", signed],
  ["after_tax", "After 15% tax", signed],
  ["annual_return", "Return a year", signed],
  ["volatility", "Volatility", format.percent],
  ["max_drawdown", "Deepest fall", format.percent],
  ["sharpe", "Sharpe ratio", format.decimal],
  ["sortino", "Sortino ratio", format.decimal],
  ["calmar", "Calmar ratio", format.decimal],
  ["omega", "Omega ratio", format.decimal],
  ["deflated_sharpe", "Deflated Sharpe", format.share],
  ["turnover", "Turnover a year", format.share],
];

export const shares = SELECTION;
export const heading = () => ["Backtest", "What a strategy would have returned, beside the CDI and the Ibovespa."];

export function form({ subject, query }) {
  const { fields, more } = STRATEGIES[subject] ?? STRATEGIES[""];
  const tab = ([name, { title }]) => [title, href(name ? `backtest/${name}` : "backtest", only(query, names(SPAN))), name === subject];
  return [tabs("Strategy", Object.entries(STRATEGIES).map(tab)), controls(fields, more, "More options")];
}

export async function body({ subject, query }) {
  if (subject === "custom" && !query.funds) {
    return h("div.card", empty("Choose the funds", "Enter their CNPJs above, or ", link("find a fund", "funds"), " and backtest it from its page."));
  }
  const test = await get(subject ? `backtests/${encodeURIComponent(subject)}` : "backtests", query);
  const { total, measures } = test;
  const combined = test.portfolios.name.length > 1;
  return [
    h("div.provenance", h("p",
      h("strong", `${format.month(test.start)} to ${format.month(test.end)}`),
      test.simulated && badge("Simulated", "simulated"),
      test.periods.some((period) => period.backfilled) && backfilled(),
      subject === "custom" && hindsight(),
      test.assumptions === "paper" && badge("No delays, costs or tax", "warn"),
      h("small", `${format.words(test.strategy)}.`),
    )),
    h("div.card", figures([
      ["Strategy", signed(total.all_funds), `${format.gain(measures.all_funds.annual_return)} a year`],
      total.after_tax != null && ["After tax", signed(total.after_tax), "15% of gains"],
      ["Ibovespa", format.gain(total.ibovespa), `${format.gain(measures.ibovespa.annual_return)} a year`],
      ["CDI", format.gain(total.cdi), `${format.gain(measures.cdi.annual_return)} a year`],
      ["Average fund", format.gain(total.average_fund), "before costs"],
      ["Deepest fall", format.percent(measures.all_funds.max_drawdown), "of the strategy"],
    ])),
    curvesCard(test, combined),
    periodsCard(test, combined),
    card("Risk measures", {}, measuresTable(test, combined)),
    combined && combinationsCard(test),
  ];
}

function curvesCard({ curves, simulated, notes, ...test }, combined) {
  const extreme = (side, dash) => ({
    name: `${format.words(side)} in hindsight (${test[`${side}_portfolio`]})`, values: curves[side], color: COLOURS.faint, dash, width: 1,
  });
  return card("Cumulative return", { about: "The strategy holds the whole list. After costs, before tax." },
    lines({ label: "Cumulative return of the strategy and its benchmarks, as in the tables below", simulated }, curves.dates, [
      { name: "Strategy", values: curves.all_funds, color: COLOURS.own, width: 2.4 },
      ...benchmarks(curves.cdi, curves.ibovespa),
      ...(test.total.average_fund == null ? [] : [{ name: "Average fund", values: curves.average_fund, color: COLOURS.peer }]),
      ...(combined ? [extreme("best", "solid"), extreme("worst", "dot")] : []),
    ]),
    h("div.callout.note", list(notes)),
  );
}

function periodsCard(test, combined) {
  const held = ({ funds, stopped }) =>
    h("details", h("summary", format.plural(funds.length, "fund"), stopped.length > 0 && badge(`${stopped.length} stopped`, "warn")),
      h("ol.held", funds.map((id) => h("li", fundLink({ id, name: test.fund_names[id] }), stopped.includes(id) && " (stopped filing)"))));
  const extreme = (title, side) => [[title, " ", hindsight()], (row) => [format.gain(row[side]), h("small.inline", row[`${side}_portfolio`])]];
  return card("Period by period", { about: "Newest first. The total is compounded." },
    table("Returns by period", [{ ...test.total, name: "Total" }, ...test.periods.toReversed()], [
      ["Period", (row) => (row.funds ? [row.name, row.partial && h("small.inline", "part")] : h("b.total", row.name))],
      ["Strategy", (row) => signed(row.all_funds)],
      ["Ibovespa", (row) => format.gain(row.ibovespa)],
      ["CDI", (row) => format.gain(row.cdi)],
      ["Average fund", (row) => format.gain(row.average_fund)],
      ...(combined ? [extreme("Best", "highest"), extreme("Worst", "lowest")] : []),
      ["Held", (row) => row.funds && held(row), "text"],
    ]),
  );
}

function measuresTable({ measures, ...test }, combined) {
  const column = (title, curve) => [title, ([name, , write]) => write(measures[curve][name])];
  const extreme = (side) => column([`${format.words(side)} (${test[`${side}_portfolio`]}) `, hindsight()], side);
  return table("Risk measures", MEASURES, [
    ["Measure", ([, title]) => title],
    column("Strategy", "all_funds"),
    column("Ibovespa", "ibovespa"),
    column("CDI", "cdi"),
    column("Average fund", "average_fund"),
    ...(combined ? [extreme("best"), extreme("worst")] : []),
  ]);
}

function combinationsCard({ portfolios, measures, simulated, portfolio_count }) {
  const points = portfolios.name.map((name, at) => [name, portfolios.volatility[at], portfolios.annual_return[at]]);
  const single = (name, curve, color) => ({ name, color, size: 15, points: [[name, measures[curve].volatility, measures[curve].annual_return]] });
  return card(format.plural(portfolio_count, "combination"), { about: "ABCD holds the first four funds of each period's list. Choosing among them now is hindsight." },
    riskReturn({ label: "Each combination's volatility and yearly return", simulated }, "Return a year", [
      { name: "Combinations", points, color: COLOURS.faint, size: points.length > 100 ? 4 : 10 },
      single("Strategy", "all_funds", COLOURS.own),
      single("Ibovespa", "ibovespa", COLOURS.ibovespa),
    ]),
  );
}
