// How a list differs from the last one, or from the funds that the reader holds.

import { BUYER } from "../forms/options.js";
import { groupName } from "../groups.js";
import { h } from "../html.js";
import { asLeft } from "../memory.js";
import { badge, card, fundLink, none, note } from "../parts.js";
import { said, t } from "../texts.js";

function side(title, rows, linkQuery) {
  const row = ([fund, why]) => h("li", h("div.fund", fundLink(fund, linkQuery), h("small", why)));
  return h("div.stack.side", h("h3", title), rows.length ? h("ul.rows", rows.map(row)) : none());
}

const ranked = (picks, total) => picks.map(({ fund, rank }) => [fund, t("picks.entry", { rank, total })]);
const explained = (departures) => departures.map((fund) => [fund, said(fund.message)]);

export function changesCard({ changes, picks, eligible_funds }, linkQuery) {
  const entered = picks.filter((pick) => changes.entered.some(({ id }) => id === pick.fund.id));
  return card(
    t("picks.changes"),
    { about: t("picks.since", changes) },
    side(t("picks.entered"), ranked(entered, eligible_funds), linkQuery),
    side(t("picks.left"), explained(changes.left), linkQuery),
  );
}

/** A held fund that this list does not rank, such as one of another group, is never a sale. */
export function tradesCard({ changes, picks, eligible_funds, model }, held, linkQuery) {
  const left = changes?.left ?? [];
  const isJudged = (fund) => fund.rank != null && fund.group === model.group;
  const [sold, unjudged] = [left.filter(isJudged), left.filter((fund) => !isJudged(fund))];
  const kept = picks.filter((pick) => held.includes(pick.fund.id));
  const bought = picks.filter((pick) => !kept.includes(pick));
  const whyUnjudged = (fund) => [
    fund,
    fund.group && fund.group !== model.group
      ? t("picks.other_group", { group: groupName(fund.group) })
      : said(fund.message),
  ];
  const column = (name, tone, rows) => side(badge(t(`trade.${name}`, { count: rows.length }), tone), rows, linkQuery);
  return card(
    t("picks.trades"),
    {},
    h(
      "div.trades",
      column("sell", "bad", explained(sold)),
      column("keep", "plain", ranked(kept, eligible_funds)),
      column("buy", "note", ranked(bought, eligible_funds)),
      unjudged.length > 0 && column("check", "warn", unjudged.map(whyUnjudged)),
    ),
    note(t("picks.trades_about"), " ", h("a", { href: asLeft("holdings", BUYER) }, t("picks.trades_review"))),
  );
}
