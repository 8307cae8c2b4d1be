// My portfolio: the reader's holdings, and the review of them.

import { address, post } from "../api.js";
import { Action } from "../download.js";
import * as format from "../format.js";
import { learnNames } from "../forms/fund-picker.js";
import { AS_OF, advancedPanel, filtersPanel, HORIZON } from "../forms/options.js";
import { h } from "../html.js";
import { language } from "../language.js";
import {
  backfilled,
  badge,
  card,
  empty,
  facts,
  figures,
  fundCell,
  fundLink,
  list,
  note,
  signed,
  simulatedBadge,
} from "../parts.js";
import { here, listed } from "../route.js";
import { table } from "../table.js";
import { said, t, text } from "../texts.js";
import { termsFacts } from "./pick-card.js";

const ACTIONS = { switch: "note", check: "warn", keep: "good" }; // They are shown in this order, and in these tones.
const LIST_FILTERS = ["category", "exclude_categories", "exclude_managers", "funds", "exclude_funds"];

export { useHoldings as useInput } from "../forms/holdings.js";
export const heading = () => [t("menu.holdings"), t("holdings.about")];
export const form = () => ({
  panels: [{ ...filtersPanel(), title: t("holdings.filters") }, advancedPanel(HORIZON, AS_OF)],
});

const requestOf = (query, holdings) => ({
  ...Object.fromEntries(
    Object.entries(query).map(([name, value]) => [name, LIST_FILTERS.includes(name) ? listed(value) : value]),
  ),
  holdings,
});

export async function load({ query }, holdings) {
  if (!holdings?.length) return { holdings };
  const review = await post("reviews", requestOf(query, holdings));
  learnNames(review.holdings.map((holding) => holding.fund));
  return { holdings, review };
}

/** The new tab inherits this page's security policy, which refuses a <style>, so the style sheet is adopted. */
async function printHandout(body) {
  const tab = open(""); // A browser allows this only at once after a click.
  try {
    const html = await post(address("reviews", { format: "html", language }), body, (reply) => reply.text());
    const [element, css] = html.match(/<style>(.*?)<\/style>/s);
    tab.document.write(html.replace(element, ""));
    tab.document.close();
    const sheet = new tab.CSSStyleSheet();
    sheet.replaceSync(css);
    tab.document.adoptedStyleSheets = [sheet];
    tab.print();
  } catch (problem) {
    tab?.close();
    throw problem;
  }
}

export function draw({ holdings, review }, _place, currentHoldings) {
  if (!holdings) return h("div.card", empty(t("holdings.incomplete"), t("holdings.incomplete_text")));
  if (!review) return h("div.card", empty(t("holdings.empty"), t("holdings.empty_text")));
  const isLimit = ({ code }) => code.startsWith("review.limit_") || code === "review.not_advice";
  const notices = review.messages.filter((message) => !isLimit(message));
  return [
    h(
      "div.provenance",
      h(
        "p",
        h("strong", text("handout.dated", { day: review.as_of })),
        simulatedBadge(review),
        review.stale && badge(t("badge.stale"), "warn"),
        review.backfilled && [backfilled(), h("small", t("holdings.backfilled"))],
      ),
      h(
        "div.actions",
        h(Action, { label: t("holdings.print"), run: () => printHandout(requestOf(here().query, currentHoldings)) }),
      ),
    ),
    notices.length > 0 && h("div.callout.warn", list(notices.map(said))),
    review.portfolio.holdings > 0 && totalsCard(review.portfolio),
    byDecision(review.holdings).map((purchases) => decisionCard(purchases, review)),
    card(
      text("handout.limits"),
      {},
      h("div.muted", list([review.twin_record.message, ...review.messages.filter(isLimit)].map(said))),
    ),
  ];
}

/** Group the purchases that share a fund and a decision, with the ones that call for action first. */
function byDecision(holdings) {
  const groups = new Map();
  for (const holding of holdings) {
    const key = [holding.fund.id, holding.fund.subclass_id, holding.reason].join();
    groups.set(key, [...(groups.get(key) ?? []), holding]);
  }
  const order = Object.keys(ACTIONS);
  return [...groups.values()].sort(([one], [other]) => order.indexOf(one.action) - order.indexOf(other.action));
}

function totalsCard(portfolio) {
  const instead = (name, key) => [
    t("holdings.instead", { benchmark: name }),
    format.money(portfolio[`${key}_value`]),
    format.gain(portfolio[`${key}_return`]),
  ];
  const sameBet = ({ funds, share }) =>
    h("p.callout.note", text("review.same_bet", { share, funds: funds.map((fund) => fund.short_name).join("; ") }));
  return h(
    "div.card.totals",
    figures([
      [text("handout.amount"), format.money(portfolio.amount)],
      [
        text("handout.value"),
        format.money(portfolio.value),
        `${text("handout.volatility")}: ${format.percent(portfolio.volatility)}`,
      ],
      [text("handout.gain"), signed(portfolio.gain, format.moneyGain), format.gain(portfolio.total_return)],
      [text("handout.tax_due"), format.money(portfolio.tax_due)],
      instead("CDI", "cdi"),
      instead("Ibovespa", "ibovespa"),
    ]),
    portfolio.same_bets.map(sameBet),
  );
}

function decisionCard(purchases, review) {
  const [{ fund, action, rank, alternative, warnings, ...first }] = purchases;
  const remarks = [...new Set(purchases.flatMap((purchase) => purchase.messages.map(said)))];
  return h(
    `article.card.decision.${ACTIONS[action]}`,
    h(
      "header",
      h(
        "div",
        h("h2", fund.name ? fundLink(fund) : fund.cnpj),
        rank && h("small", text("handout.rank", { rank, funds: review.eligible_funds, day: review.ranked_on })),
      ),
      badge(text(`review.action.${action}`), ACTIONS[action]),
    ),
    h("p", said({ code: first.reason_code, values: first.reason_values, detail: first.reason })),
    warnings.map((warning) => h("p.callout.warn", said(warning))),
    alternative && switchCallout(alternative, review),
    purchasesTable(purchases),
    remarks.map((remark) => note(remark)),
  );
}

/** A single purchase is shown as tiles, which a phone has room for. */
function purchasesTable(purchases) {
  const columns = [
    [text("handout.bought"), (row) => format.day(row.bought)],
    [text("handout.amount"), (row) => format.money(row.amount)],
    [text("handout.value"), (row) => format.money(row.value)],
    [text("handout.gain"), (row) => signed(row.gain, format.moneyGain)],
    [text("handout.tax_due"), (row) => format.money(row.tax_due)],
    [text("handout.cash_date"), (row) => format.day(row.cash_date)],
  ];
  const [first] = purchases;
  if (purchases.length > 1) return table(first.fund.short_name, purchases, columns);
  return facts(columns.map(([name, read]) => [name, read(first)]));
}

function switchCallout(alternative, { payback_months }) {
  const { fund, amount, net_gain } = alternative;
  const name = [fund.short_name, fund.subclass_id && `(${t("fact.subclass")} ${fund.subclass_id})`]
    .filter(Boolean)
    .join(" ");
  return h(
    "div.callout.note",
    h("p", h("strong", text("handout.move", { amount, fund: name, months: payback_months, gain: net_gain }))),
    fundCell(fund),
    termsFacts(alternative),
    alternative.warnings.map((warning) => h("p.caution", said(warning))),
  );
}
