// What the picks, the funds to avoid and the combinations have in common.

import * as format from "../format.js";
import {
  AS_OF,
  advancedPanel,
  field,
  filtersPanel,
  GROUP,
  HORIZON,
  KEEP_WITHIN,
  MODEL,
  names,
  ORDER,
  PICKING,
  RECIPE,
  SELECTION,
} from "../forms/options.js";
import { groupName } from "../groups.js";
import { h } from "../html.js";
import { asLeft } from "../memory.js";
import { backfilled, badge, button, empty, list, sentences, shelfBadge, simulatedBadge, tabs } from "../parts.js";
import { here, only } from "../route.js";
import { said, t } from "../texts.js";

export const DAY_CHOICES = names(MODEL, AS_OF);
export const LIST_CHOICES = [...SELECTION, "as_of"];

export const listForm = (...more) => ({
  fields: [GROUP, field("held", { most: 200, ofGroup: true }), HORIZON, AS_OF, ...more],
  panels: [filtersPanel(PICKING), advancedPanel(RECIPE, ORDER, KEEP_WITHIN)],
});

export function listTabs({ view }) {
  const entries = [
    [t("picks.tab"), asLeft("picks", LIST_CHOICES), view === "picks"],
    [t("avoid.tab"), asLeft("avoid", LIST_CHOICES), view === "avoid"],
    [t("portfolios.tab"), asLeft("portfolios", LIST_CHOICES), view === "portfolios"],
  ];
  return tabs(t("picks.tabs"), entries);
}

export const backtestButton = () => button(t("picks.backtest"), "backtest", only(here().query, SELECTION));

/** Say which day an answer is from, and give every reason to doubt that it holds today. */
export function provenance(answer, query, ...actions) {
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
      badge(groupName(answer.model.group)),
      shelfBadge(query),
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
