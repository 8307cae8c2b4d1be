import { get } from "../api.js";
import { benchmarks, COLOURS, lines, riskReturn } from "../charts.js";
import { amount, choice, controls, COUNT, FILTERS, MODEL, names, ORDER, SELECTION, tabs } from "../controls.js";
import {
  backfilled, badge, card, csv, empty, figures, fundLink, h, hindsight, link, list, signed, table,
} from "../dom.js";
import * as format from "../format.js";
import { href, only } from "../route.js";

const MONTH = { type: "month", min: "2000-01", pattern: "\\d{4}-\\d\\d", placeholder: "YYYY-MM" };
const SPAN = [
  { ...MONTH, name: "start", label: "From" },
  { ...MONTH, name: "end", label: "To" },
  choice("assumptions", "Assumptions", { realistic: "Realistic", paper: "The paper's" }),
];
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
  const span = only(query, names(SPAN));
  const tab = ([name, { title }]) => [title, href(name ? `backtest/${name}` : "backtest", span), name === subject];
  return [tabs("Strategy", Object.entries(STRATEGIES).map(tab)), controls(fields, more, "More options")];
}

export async function body({ subject, query }) {
  if (subject === "custom" && !query.funds) {
    const search = link("find a fund", "funds");
    return h("div.card", empty("Choose the funds", "Enter their CNPJs above, or ", search, " and go from its page."));
  }
  const path = subject ? `backtests/${encodeURIComponent(subject)}` : "backtests";
  const test = await get(path, query);
  const { total, measures } = test;
  const named = (id, place) => [place > 0 && " · ", fundLink({ id, name: test.fund_names[id] })];
  const combined = test.portfolios.name.length > 1;
  return [
    h("div.provenance", h("p",
      h("strong", `${format.month(test.start)} to ${format.month(test.end)}`),
      test.simulated && badge("Simulated", "simulated"),
      test.periods.some((period) => period.backfilled) && backfilled(),
      subject === "custom" && hindsight(),
      test.assumptions === "paper" && badge("No delays, costs or tax", "warn"),
      h("small", subject === "custom" ? test.periods[0].funds.map(named) : `${format.words(test.strategy)}.`),
    )),
    h("div.card", figures([
      ["Strategy", format.gain(total.all_funds), `${format.gain(measures.all_funds.annual_return)} a year`],
      total.after_tax != null && ["After tax", format.gain(total.after_tax), "15% of gains"],
      ["Ibovespa", format.gain(total.ibovespa), `${format.gain(measures.ibovespa.annual_return)} a year`],
      ["CDI", format.gain(total.cdi), `${format.gain(measures.cdi.annual_return)} a year`],
      ["Average fund", format.gain(total.average_fund), "before costs"],
      ["Deepest fall", format.percent(measures.all_funds.max_drawdown), "of the strategy"],
    ])),
    curvesCard(test, combined),
    periodsCard(test, combined, csv(path, query)),
    card("Risk measures", {}, measuresTable(test, combined)),
    combined && combinationsCard(test),
  ];
}

function curvesCard({ curves, simulated, notes, ...test }, combined) {
  const extreme = (side, dash) => ({
    name: `${format.words(side)} in hindsight (${test[`${side}_portfolio`]})`,
    values: curves[side], color: COLOURS.faint, dash, width: 1,
  });
  const average = { name: "Average fund", values: curves.average_fund, color: COLOURS.peer };
  return card("Cumulative return", { about: "The strategy holds the whole list. After costs, before tax." },
    lines({ label: "The strategy beside its benchmarks, as in the tables below", simulated }, curves.dates, [
      { name: "Strategy", values: curves.all_funds, color: COLOURS.own, width: 2.4 },
      ...benchmarks(curves.cdi, curves.ibovespa),
      ...(test.total.average_fund == null ? [] : [average]),
      ...(combined ? [extreme("best", "solid"), extreme("worst", "dot")] : []),
    ]),
    h("div.callout.note", list(notes)),
  );
}

function periodsCard(test, combined, download) {
  const held = ({ funds, stopped }) =>
    h("details",
      h("summary", format.plural(funds.length, "fund"), stopped[0] && badge(`${stopped.length} stopped`, "warn")),
      h("ol.held", funds.map((id) =>
        h("li", fundLink({ id, name: test.fund_names[id] }), stopped.includes(id) && " (stopped filing)"))),
    );
  const extreme = (title, side) => [
    [title, " ", hindsight()],
    (row) => [format.gain(row[side]), h("small.inline", row[`${side}_portfolio`])],
  ];
  const totals = [{ ...test.total, name: "Compounded" }];
  if (test.assumptions === "paper") totals.push({ ...test.sum_of_quarters, name: "Added up, as in the paper" });
  const about = ["Newest first.", combined && " Best and worst are chosen anew after each period."];
  return card("Period by period", { about, aside: download },
    table("Returns by period", [...totals, ...test.periods.toReversed()], [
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
  const single = (name, { volatility, annual_return }, color) =>
    ({ name, color, size: 15, points: [[name, volatility, annual_return]] });
  const about = "A stands for the first fund of each period's list, and so on. Choosing among these now is hindsight.";
  return card(format.plural(portfolio_count, "combination"), { about },
    riskReturn({ label: "Each combination's volatility and yearly return", simulated }, "Return a year", [
      { name: "Combinations", points, color: COLOURS.faint, size: points.length > 100 ? 4 : 10 },
      single("Strategy", measures.all_funds, COLOURS.own),
      single("Ibovespa", measures.ibovespa, COLOURS.ibovespa),
    ]),
  );
}
