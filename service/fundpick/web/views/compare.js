// Funds side by side, on the days that they have in common.

import { get, MOST_COMPARED } from "../api.js";
import { benchmarks, FUND_COLOURS, lines } from "../charts.js";
import * as format from "../format.js";
import { field } from "../forms/options.js";
import { DAY } from "../forms/typed.js";
import { BENCHMARK_NAMES, groupName, SCALES } from "../groups.js";
import { h } from "../html.js";
import { backfilled, card, empty, fundLink, list, simulatedBadge, tabs } from "../parts.js";
import { changed } from "../route.js";
import { table } from "../table.js";
import { said, t } from "../texts.js";
import { days, range, rankOf } from "../words.js";
import { periodMark } from "./fund-history.js";

export const heading = () => [t("menu.compare"), t("compare.about")];

export const form = () => ({
  fields: [
    field("funds", { label: t("compare.funds"), most: MOST_COMPARED }),
    field("start", { kind: DAY }),
    field("end", { kind: DAY }),
  ],
});

export const load = ({ query }) => (query.funds ? get("comparisons", query) : null);

/** A fund's number and colour stand for it in the chart and over the columns of correlations. */
const numbered = (at) => h("span.number", { style: { borderColor: FUND_COLOURS[at] } }, at + 1);
const nameCell = ({ fund, at, name }) => (fund ? h("div.fund.numbered", numbered(at), fundLink(fund)) : name);

export function draw(answer, { query }) {
  if (!answer) return h("div.card", empty(t("backtest.choose"), t("backtest.choose_text")));
  const funds = answer.funds.map((row, at) => ({ ...row, at }));
  const scale = SCALES[answer.benchmark];
  const rows = [...funds, ...scale.benchmarks.map((key) => ({ ...answer[key], name: BENCHMARK_NAMES[key], key }))];
  return [
    h("div.provenance", h("p", h("strong", range(format.day, [answer.start, answer.end])), simulatedBadge(answer))),
    answer.messages.length > 0 && h("div.callout.note", list(answer.messages.map(said))),
    curvesCard(answer, funds),
    figuresCard(rows, answer.ranking, scale),
    funds.length > 1 && correlationsCard(funds, answer.correlations),
    periodsCard(rows, answer.periods, query.by ?? "year", scale),
  ];
}

const curvesCard = ({ curves, benchmark, simulated }, funds) =>
  card(
    t("chart.cumulative"),
    { about: t("compare.curve_about") },
    lines({ label: t("compare.curve_label"), simulated }, curves.dates, [
      ...funds.map(({ fund, at }) => ({
        name: `${at + 1}. ${fund.short_name}`,
        values: curves.funds[fund.id],
        color: FUND_COLOURS[at],
        width: 1.8,
      })),
      ...benchmarks(benchmark, (name) => curves[name]).map((line) => ({ ...line, dash: "dot" })),
    ]),
  );

function figuresCard(rows, ranking, { earned, gain, percent }) {
  const title = t("compare.figures");
  const about = ranking && t("compare.ranks", ranking);
  const ofFund = (read) => (row) => row.fund && read(row);
  const rank = (row) => [rankOf(row.rank, row.ranking?.eligible_funds), h("small", groupName(row.fund.group))];
  return card(
    title,
    { about, aside: ranking?.backfilled && backfilled() },
    table(title, rows, [
      [t("word.fund"), nameCell],
      [t("measure.total_return"), (row) => earned(row.total_return, row.share_of_cdi)],
      [t("measure.annual_return"), (row) => gain(row.annual_return)],
      [t("measure.volatility"), (row) => percent(row.volatility)],
      [t("measure.max_drawdown"), (row) => percent(row.max_drawdown)],
      ["Sharpe", (row) => format.decimal(row.sharpe)],
      [t("fact.management_fee"), ofFund((row) => format.fee(row.terms.management_fee))],
      [t("fact.performance_fee"), ofFund((row) => format.fee(row.terms.performance_fee))],
      [t("fact.minimum_investment"), ofFund((row) => format.reais(row.terms.minimum_investment))],
      [t("fact.days_to_redeem"), ofFund((row) => days(row.terms.days_to_redeem))],
      [t("word.rank"), ofFund(rank)],
    ]),
  );
}

function correlationsCard(funds, correlations) {
  const title = t("compare.correlations");
  const cell = (value) =>
    h(
      "span.heat",
      {
        style: {
          background: `color-mix(in srgb, var(--note) ${Math.round(35 * Math.max(value, 0) ** 4)}%, transparent)`,
        },
      },
      format.decimal(value),
    );
  return card(
    title,
    { about: t("compare.correlations_about") },
    table(title, funds, [
      [t("word.fund"), nameCell],
      ...funds.map(({ fund, at }) => [
        [numbered(at), h("span.unseen", fund.short_name)],
        (row) => cell(correlations[row.at][at]),
        "tile",
      ]),
    ]),
  );
}

function periodsCard(rows, periods, by, { earned, gain }) {
  const ofFund = (value, { cdi }) => earned(value, value / cdi);
  const title = t("backtest.periods");
  const column = (period) => [
    [h("span.nowrap", period.period.includes("-") ? format.month(period.period) : period.period, periodMark(period))],
    (row) => (row.fund ? ofFund(period.funds[row.fund.id], period) : gain(period[row.key])),
  ];
  return card(
    title,
    { about: t("fund.returns_about") },
    tabs(t("word.period"), [
      [t("evidence.by_year"), changed({ by: "" }), by === "year"],
      [t("compare.by_month"), changed({ by: "month" }), by === "month"],
    ]),
    table(title, rows, [[t("word.fund"), nameCell], ...periods.toReversed().map(column)]),
  );
}
