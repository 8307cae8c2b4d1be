// What to do with each fund of a review. A saving in fees and a forecast have their own sections, words and looks.

import * as format from "../format.js";
import { groupName } from "../groups.js";
import { h } from "../html.js";
import { badge, facts, fundCell, fundLink, link, list, note, signed } from "../parts.js";
import { only } from "../route.js";
import { table } from "../table.js";
import { said, t, text } from "../texts.js";
import { termsFacts } from "./pick-card.js";

const KINDS = { saving: "good", forecast: "note", check: "warn", keep: "plain" }; // In this order, and in these tones.

export const isSaving = ({ alternative }) => Boolean(alternative) && alternative.rests_on !== "model";

function kindOf(holding) {
  if (!holding.alternative) return holding.action;
  return isSaving(holding) ? "saving" : "forecast";
}

/** Write the tax as a figure, a range or unknown, and never as a false zero. */
export function taxDue({ tax_due, tax_due_range: range }) {
  if (tax_due != null) return format.money(tax_due);
  return range ? text("handout.between", { low: range[0], high: range[1] }) : text("handout.unknown");
}

export function decisionSections(review, query) {
  const byFund = Map.groupBy(review.holdings, ({ fund, reason }) => [fund.id, fund.subclass_id, reason].join());
  const saving = ([first]) => first.alternative?.yearly_saving ?? 0;
  const decisions = [...byFund.values()].sort((one, other) => saving(other) - saving(one));
  const byKind = Object.groupBy(decisions, ([first]) => kindOf(first));
  const section = (kind) =>
    h(
      "section.stack.decisions",
      h("header", h("h2", t(`decision.${kind}.title`)), note(t(`decision.${kind}.about`))),
      byKind[kind].map((holdings) => decisionCard(holdings, kind, review, only(query, ["as_of"]))),
    );
  return Object.keys(KINDS)
    .filter((kind) => kind in byKind)
    .map(section);
}

function standing({ group, tax_regime, tax_regime_assumed, rank, ranked_funds, ranked_on }) {
  const assumed = tax_regime_assumed ? ` (${text("handout.assumed")})` : "";
  const parts = [
    group && groupName(group),
    tax_regime && text(`handout.regime.${tax_regime}`) + assumed,
    rank && text("handout.rank", { rank, funds: ranked_funds, day: ranked_on }),
  ];
  return parts.filter(Boolean).join(" · ");
}

function decisionCard(holdings, kind, review, day) {
  const [first] = holdings;
  const { fund, alternative } = first;
  const iof = holdings.reduce((sum, holding) => sum + (holding.iof ?? 0), 0);
  const remarks = new Set(holdings.flatMap((holding) => holding.messages.map(said)));
  if (iof > 0) remarks.add(text("handout.iof", { iof }));
  return h(
    `article.card.decision.${KINDS[kind]}`,
    { class: kind === "forecast" && "forecast" },
    h(
      "header",
      h("div", h("h3", fund.name ? fundLink(fund, day) : fund.cnpj), h("small", standing(first))),
      badge(t(`decision.${kind}.badge`, { saving: format.roundMoney(alternative?.yearly_saving) }), KINDS[kind]),
    ),
    first.warnings.map((warning) => h("p.callout.warn", said(warning))),
    h("p", said({ code: first.reason_code, values: first.reason_values, detail: first.reason })),
    holdingsTable(holdings),
    alternative && switchCallout(first, review, day),
    remarks.size > 0 && h("div.muted", list([...remarks])),
  );
}

/** A single holding is shown as tiles, which a phone has room for. */
function holdingsTable(holdings) {
  const known = (name, write) =>
    holdings.some((row) => row[name] != null) && [text(`handout.${name}`), (row) => write(row[name])];
  const columns = [
    known("bought", format.day),
    known("amount", format.money),
    [text("handout.value"), (row) => format.money(row.value)],
    known("gain", (gain) => signed(gain, format.moneyGain)),
    [text("handout.tax_due"), taxDue],
    known("cash_date", format.day),
  ].filter(Boolean);
  const [first] = holdings;
  if (holdings.length > 1) return table(first.fund.short_name, holdings, columns);
  return facts(columns.map(([name, read]) => [name, read(first)]));
}

function switchCallout(holding, { payback_months }, day) {
  const { alternative } = holding;
  const { fund, amount, net_gain } = alternative;
  const name = fund.subclass_id ? `${fund.short_name} (${t("fact.subclass")} ${fund.subclass_id})` : fund.short_name;
  const values = { amount, fund: name, months: payback_months, gain: net_gain };
  return h(
    "div.callout.switch",
    h("p", h("strong", isSaving(holding) ? text("handout.move", values) : text("handout.move_on_forecast", values))),
    h(
      "div.actions",
      fundCell(fund, day),
      fund.id !== holding.fund.id && link(t("decision.compare"), "compare", { funds: `${holding.fund.id},${fund.id}` }),
    ),
    termsFacts(alternative),
    alternative.warnings.map((warning) => h("p.caution", `${fund.short_name}: ${said(warning)}`)),
  );
}
