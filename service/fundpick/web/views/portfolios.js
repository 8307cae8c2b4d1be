// The paper's combinations of four picks. Their past returns are hindsight, so only its assumptions show them.

import { get } from "../api.js";
import { COLOURS, riskReturn } from "../charts.js";
import { csv } from "../download.js";
import * as format from "../format.js";
import { ASSUMPTIONS } from "../forms/options.js";
import { scaleOf } from "../groups.js";
import { h } from "../html.js";
import { card, fundCell, hindsight, sentences, signed } from "../parts.js";
import { here, only } from "../route.js";
import { table } from "../table.js";
import { t } from "../texts.js";
import { INDICATORS } from "../words.js";
import {
  backtestButton,
  DAY_CHOICES,
  LIST_CHOICES,
  listForm,
  listMessages,
  noFundPasses,
  provenance,
} from "./lists.js";
import { linkedVerdict } from "./verdict.js";

const MOST_ROWS = 100;
const ALL = t("portfolios.all");

export { listTabs as tabs } from "./lists.js";
export const needsPicks = true;
export const shares = LIST_CHOICES;
export const heading = () => [t("portfolios.tab"), t("portfolios.about")];
export const form = () => listForm(ASSUMPTIONS);

const forApi = (query) => ({ ...query, assumptions: "" });
export const load = ({ query }) => Promise.all([get("portfolios", forApi(query)), get("picks", forApi(query))]);

export function draw([answer, { picks }], { query }) {
  const withHindsight = query.assumptions === "paper";
  const letter = ({ label, fund }) => h("li", h("span.label", label), fundCell(fund, only(query, DAY_CHOICES)));
  return [
    provenance(answer, query, backtestButton(), csv("portfolios", forApi(here().query))),
    linkedVerdict(answer.evidence, query),
    listMessages(answer),
    answer.portfolios.length
      ? [
          withHindsight && chartCard(answer),
          h(
            "div.columns",
            tableCard(answer, withHindsight),
            h("div.stack", card(t("portfolios.letters"), {}, h("ul.rows", picks.map(letter)))),
          ),
        ]
      : noFundPasses(),
  ];
}

function chartCard({ portfolios, simulated }) {
  const points = portfolios.map((each) => [each.name, each.volatility, each.trailing_return]);
  const about = t("portfolios.hindsight");
  return card(
    t("portfolios.chart"),
    { about, aside: hindsight() },
    riskReturn({ label: t("portfolios.chart_label"), simulated }, INDICATORS.return_12m, [
      {
        name: t("portfolios.four"),
        points: points.slice(0, -1),
        color: COLOURS.own,
        size: points.length > 20 ? 5 : 10,
      },
      { name: ALL, points: points.slice(-1), color: COLOURS.ibovespa, size: 15 },
    ]),
  );
}

function tableCard({ portfolios, model }, withHindsight) {
  const { gain, percent } = scaleOf(model.group);
  const [whole, ...fours] = [portfolios.at(-1), ...portfolios.slice(0, -1)];
  const calmest = fours.toSorted((one, other) => one.volatility - other.volatility).slice(0, MOST_ROWS);
  const about = sentences(
    t("portfolios.order"),
    calmest.length < fours.length && t("portfolios.cut", { shown: MOST_ROWS, total: fours.length }),
  );
  return card(
    t("portfolios.title"),
    { about, aside: withHindsight && hindsight() },
    table(
      t("portfolios.title"),
      [whole, ...calmest],
      [
        [t("menu.funds"), (row) => (row === whole ? h("b.total", ALL) : row.name)],
        [t("measure.volatility"), (row) => percent(row.volatility)],
        withHindsight && [t("measure.return"), (row) => signed(row.trailing_return, gain)],
        withHindsight && ["Sharpe", (row) => format.decimal(row.sharpe)],
      ],
    ),
  );
}
