// The backtests of the picks, of last month's winners, and of the reader's own funds.

import { get } from "../api.js";
import { csv } from "../download.js";
import * as format from "../format.js";
import {
  ASSUMPTIONS,
  advancedPanel,
  COUNT,
  field,
  filtersPanel,
  GROUP,
  HORIZON,
  KEEP_WITHIN,
  menu,
  names,
  ORDER,
  options,
  PICKING,
  RECIPE,
  SELECTION,
} from "../forms/options.js";
import { MONTH, wholeNumber } from "../forms/typed.js";
import { realigned, Weights } from "../forms/weights.js";
import { h } from "../html.js";
import { asLeft } from "../memory.js";
import { backfilled, badge, empty, hindsight, link, shelfBadge, simulatedBadge, tabs } from "../parts.js";
import { here } from "../route.js";
import { t } from "../texts.js";
import { range } from "../words.js";
import { resultCards } from "./backtest-results.js";
import { fetchedVerdict } from "./verdict.js";

const SPAN = [field("start", { kind: MONTH }), field("end", { kind: MONTH })];
const COST = menu(
  "cost_per_trade",
  ["0", "0.001", "0.0025", "0.005", "0.01"].map((cost) => [cost, format.fee(cost)]),
);
const SIZE = field("size", { kind: wholeNumber(1, 20), placeholder: "4" });
const WEIGHTING = menu("weighting", options("weighting", "equal", "score"));
const FIXED_LIST = [menu("rebalance", options("rebalance", "never", "quarterly", "monthly")), COST, ASSUMPTIONS, SIZE];
const OWN_FUNDS = field("funds", {
  label: t("backtest.own_funds"),
  most: 20,
  implies: (funds, query) => ({ weights: realigned(funds, query) }),
});
const WEIGHTS = field("weights", { control: Weights });

const pathOf = (subject) => (subject ? `backtests/${subject}` : "backtests");

function backtest(title, about, form, shares = []) {
  return {
    title,
    shares: [...shares, ...names(SPAN)],
    heading: () => [t("menu.backtest"), about],
    tabs: (place) =>
      tabs(
        t("backtest.strategy"),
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
      fields: [GROUP, HORIZON, ...SPAN, menu("rebalance", options("rebalance", "quarterly", "monthly"))],
      panels: [filtersPanel(PICKING), advancedPanel(RECIPE, ORDER, KEEP_WITHIN, WEIGHTING, COST, ASSUMPTIONS, SIZE)],
    }),
    SELECTION,
  ),
  "backtest/custom": backtest(t("backtest.custom"), t("backtest.custom_about"), () => ({
    fields: [OWN_FUNDS, ...SPAN, WEIGHTS],
    panels: [advancedPanel(FIXED_LIST)],
  })),
  "backtest/naive": backtest(t("backtest.naive"), t("backtest.naive_about"), () => ({
    fields: SPAN,
    panels: [advancedPanel({ ...COUNT, placeholder: "20" }, FIXED_LIST)],
  })),
};

function draw(test, { subject, query }) {
  if (!test) return h("div.card", empty(t("backtest.choose"), t("backtest.choose_text")));
  return [
    h(
      "div.provenance",
      h(
        "p",
        h("strong", range(format.month, [test.start, test.end])),
        shelfBadge(query),
        simulatedBadge(test),
        test.periods.some((period) => period.backfilled) && backfilled(),
        subject === "custom" && hindsight(),
        test.assumptions === "paper" && badge(t("backtest.no_costs"), "warn"),
      ),
      h("div.actions", csv(pathOf(subject), here().query)),
    ),
    subject
      ? h("p.callout.note", h("span", t("backtest.no_verdict"), " ", link(t("backtest.see_evidence"), "evidence")))
      : fetchedVerdict(query),
    resultCards(test),
  ];
}
