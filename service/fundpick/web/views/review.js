// The review of one client: the fees to save, the mix, the totals, and then each fund.

import { post } from "../api.js";
import { Action, printPosted } from "../download.js";
import * as format from "../format.js";
import { learnNames } from "../forms/fund-picker.js";
import { AS_OF, advancedPanel, filtersPanel, menu } from "../forms/options.js";
import { groupName } from "../groups.js";
import { h } from "../html.js";
import {
  backfilled,
  badge,
  card,
  figures,
  list,
  note,
  sentences,
  shelfBadge,
  signed,
  simulatedBadge,
} from "../parts.js";
import { here, listed } from "../route.js";
import { table } from "../table.js";
import { counted, said, t, text } from "../texts.js";
import { months } from "../words.js";
import { decisionSections, isSaving, taxDue } from "./decisions.js";
import { savingCard } from "./saving.js";

const LIST_FILTERS = ["category", "exclude_categories", "exclude_managers", "funds", "exclude_funds"];
const ABOUT_SAVING = ["review.left_out", "twins.availability_unchecked"];
const ABOUT_TOTALS = ["review.tax_left_out", "review.cost_left_out"];
const HORIZON = menu("horizon", [
  ["", t("option.longest")],
  ...["12m", "3m", "1m"].map((horizon) => [horizon, months(horizon)]),
]);

export const reviewForm = () => ({
  panels: [{ ...filtersPanel(), title: t("holdings.filters") }, advancedPanel(HORIZON, AS_OF)],
});

/** Return the body of a review or of a book. */
export const bodyOf = (query, rows) => ({
  ...Object.fromEntries(
    Object.entries(query).map(([name, value]) => [name, LIST_FILTERS.includes(name) ? listed(value) : value]),
  ),
  ...rows,
});

export async function loadReview(query, rows) {
  const review = await post("reviews", {}, bodyOf(query, rows));
  learnNames(review.holdings.map((holding) => holding.fund));
  return review;
}

export const printHandout = (rows) => printPosted("reviews", "html", bodyOf(here().query, rows));

/** Say which day the values of a review or a book are from. */
export const valuedOn = (answer, query, ...actions) =>
  h(
    "div.provenance",
    h(
      "p",
      h("strong", text("handout.dated", { day: answer.as_of })),
      shelfBadge(query),
      simulatedBadge(answer),
      answer.stale && badge(t("badge.stale"), "warn"),
      answer.backfilled && backfilled(),
    ),
    h("div.actions", actions),
  );

function placeOf({ code }) {
  if (code.startsWith("review.limit_") || code === "review.not_advice") return "limits";
  if (ABOUT_TOTALS.includes(code)) return "totals";
  return ABOUT_SAVING.includes(code) ? "saving" : "notices";
}

export function drawReview(review, { query }, rows) {
  const { limits = [], totals = [], saving = [], notices = [] } = Object.groupBy(review.messages, placeOf);
  return [
    openingCard(review, saving),
    valuedOn(
      review,
      query,
      h(Action, { label: t("holdings.print"), kind: "button primary", run: () => printHandout(rows) }),
    ),
    notices.length > 0 &&
      h(
        "div.callout.warn",
        notices.map((message) => h("p", said(message))),
      ),
    review.portfolio.holdings > 0 && totalsCard(review.portfolio, totals),
    decisionSections(review, query),
    review.left_out.length > 0 && leftOutCard(review.left_out),
    card(text("handout.limits"), {}, h("div.muted", list(limits.map(said)))),
  ];
}

function openingCard({ portfolio, holdings, records }, messages) {
  const savers = holdings.filter(isSaving);
  const countFunds = (some) => new Set(some.map((holding) => holding.fund.id)).size;
  const [funds, unjudged] = [savers, holdings.filter(({ action }) => action === "check")].map(countFunds);
  const savedIn = (group) =>
    Math.max(
      0,
      ...savers.filter((holding) => holding.group === group).map(({ alternative }) => alternative.yearly_saving),
    );
  const used = records
    .filter(({ group }) => savedIn(group))
    .sort((one, other) => savedIn(other.group) - savedIn(one.group));
  return savingCard({
    saving: portfolio.yearly_saving,
    sentence: funds ? counted("saving.by_moving", funds) : t("saving.none"),
    records: used.map((record) => record.message),
    remarks: [...(unjudged ? [counted("saving.unjudged", unjudged)] : []), ...messages.map(said)],
  });
}

function leftOutCard(rows) {
  const title = text("handout.left_out");
  return card(
    title,
    {},
    table(title, rows, [
      [text("handout.asset"), (row) => row.text || format.MISSING],
      [text("handout.value"), (row) => format.money(row.value)],
      [text("handout.line"), (row) => format.text(row.line)],
      [t("word.reason"), ({ code }) => said({ code: `left_out.${code}`, detail: t("left_out.faulty") }), "prose"],
    ]),
  );
}

function mix({ by_group, value }) {
  const shares = Object.entries(by_group);
  const part = ([group, share]) => h(`span.${group}`, { style: { flexGrow: share } });
  const key = ([group, share]) =>
    h(
      "li",
      h(`span.point.${group}`),
      `${groupName(group)} `,
      h("b", format.share(share)),
      ` ${format.roundMoney(share * value)}`,
    );
  return h("div.mix", h("div", { "aria-hidden": "true" }, shares.map(part)), h("ul.legend", shares.map(key)));
}

function totalsCard(portfolio, messages) {
  const instead = (name, key) =>
    portfolio[`${key}_value`] != null && [
      t("holdings.instead", { benchmark: name }),
      format.money(portfolio[`${key}_value`]),
      format.gain(portfolio[`${key}_return`]),
    ];
  const sameBet = ({ funds, share }) =>
    h("p.callout.note", text("review.same_bet", { share, funds: funds.map((fund) => fund.short_name).join("; ") }));
  const remarks = sentences(
    portfolio.tax_paid > 0 && portfolio.cdi_value != null && text("handout.tax_paid", { tax: portfolio.tax_paid }),
    ...messages.map(said),
  );
  const volatility = `${text("handout.volatility")}: ${format.percent(portfolio.volatility)}`;
  return card(
    t("holdings.mix"),
    {},
    mix(portfolio),
    h(
      "div.totals",
      figures([
        [text("handout.value"), format.money(portfolio.value), volatility],
        portfolio.amount != null && [text("handout.amount"), format.money(portfolio.amount)],
        portfolio.gain != null && [
          text("handout.gain"),
          signed(portfolio.gain, format.moneyGain),
          format.gain(portfolio.total_return),
        ],
        [text("handout.tax_due"), taxDue(portfolio)],
        instead("CDI", "cdi"),
        portfolio.by_group.equity > 0.5 && instead("Ibovespa", "ibovespa"),
      ]),
    ),
    remarks && note(remarks),
    portfolio.same_bets.map(sameBet),
  );
}
