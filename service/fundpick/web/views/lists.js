// What the picks, the funds to avoid and the combinations have in common.

import * as format from "../format.js";
import {
  AS_OF,
  advancedPanel,
  COUNT,
  field,
  filtersPanel,
  HORIZON,
  KEEP_WITHIN,
  MODEL,
  names,
  ORDER,
  RECIPE,
  SELECTION,
  SINGLE_STOCK,
} from "../forms/options.js";
import { h } from "../html.js";
import { asLeft } from "../memory.js";
import { backfilled, badge, button, empty, list, sentences, simulatedBadge, tabs } from "../parts.js";
import { here, only } from "../route.js";
import { said, t } from "../texts.js";

export const DAY_CHOICES = names(MODEL, AS_OF);
export const LIST_CHOICES = [...SELECTION, "as_of"];

export const listForm = (...more) => ({
  fields: [field("held", { most: 200 }), HORIZON, AS_OF, ...more],
  panels: [filtersPanel(COUNT, SINGLE_STOCK), advancedPanel(RECIPE, ORDER, KEEP_WITHIN)],
});

/** The combinations are the paper's experiment, so their tab shows only to a reader who has gone there. */
export function listTabs({ view }) {
  const entries = [
    [t("picks.tab"), asLeft("picks", LIST_CHOICES), view === "picks"],
    [t("avoid.tab"), asLeft("avoid", DAY_CHOICES), view === "avoid"],
    view === "portfolios" && [t("portfolios.title"), asLeft("portfolios", LIST_CHOICES), true],
  ];
  return tabs(t("picks.tabs"), entries.filter(Boolean));
}

export const backtestButton = () => button(t("picks.backtest"), "backtest", only(here().query, SELECTION));

/** Say which day an answer is from, and give every reason to doubt that it holds today. */
export function provenance(answer, ...actions) {
  const isList = Boolean(answer.next_review);
  const remarks = sentences(
    isList && t("picks.published", { ...answer, published: format.moment(answer.published_at) }),
    answer.backfilled && t("picks.backfilled"),
  );
  return h(
    "div.provenance",
    h(
      "p",
      h("strong", isList ? t("picks.list_of", answer) : t("picks.as_of", answer)),
      simulatedBadge(answer),
      answer.stale && badge(t("badge.stale"), "warn"),
      answer.backfilled && backfilled(),
      answer.edition > 1 && badge(t("picks.edition", answer), "note"),
      remarks && h("small", remarks),
    ),
    h("div.actions", actions),
  );
}

export const listMessages = ({ messages }) =>
  messages.length > 0 && h("p.callout.warn", sentences(...messages.map(said)));

export const noFundPasses = () => h("div.card", empty(t("picks.none"), t("picks.none_text")));

export const exclusions = ({ excluded }) =>
  list(
    Object.entries(excluded).map(([reason, funds]) =>
      said({ code: `excluded.${reason}`, values: { funds }, detail: `${reason}: ${funds}` }),
    ),
  );
