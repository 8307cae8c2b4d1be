// The funds that the model expects to trail.

import { get, LARGEST_PAGE } from "../api.js";
import { csv } from "../download.js";
import * as format from "../format.js";
import { scaleOf } from "../groups.js";
import { h } from "../html.js";
import { badge, card, empty, fundCell, gauge, signed } from "../parts.js";
import { here, only } from "../route.js";
import { pager, table } from "../table.js";
import { counted, t } from "../texts.js";
import { months, named } from "../words.js";
import { DAY_CHOICES, LIST_CHOICES, listForm, listMessages, provenance } from "./lists.js";
import { fetchedVerdict } from "./verdict.js";

const PAGE = 50;
const WORST_FIRST = { predicted_class: 0, sort: "score" };

export { listTabs as tabs } from "./lists.js";
export const needsPicks = true;
export const shares = LIST_CHOICES; // With the picks' own choices, no fund is on both lists.
export const heading = () => [t("avoid.title"), t("avoid.about")];
export const form = () => listForm();
export const load = ({ query }) => get("predictions", { ...query, ...WORST_FIRST, limit: PAGE });

export function draw(page, { query }) {
  const { gain } = scaleOf(page.model.group);
  const columns = [
    [
      t("word.fund"),
      ({ fund, barred }) => [
        fundCell(fund, only(query, DAY_CHOICES)),
        barred && badge(named("barred", barred), "warn"),
      ],
    ],
    [t("word.score"), (row) => signed(row.score, format.score)],
    page.items[0]?.expected_excess != null && [t("verdict.excess"), (row) => signed(row.expected_excess, gain)],
    [t("avoid.trail"), ({ probabilities }) => gauge(probabilities[0], format.share(probabilities[0]), "bad")],
    [t("avoid.lead"), (row) => format.share(row.probabilities[2])],
    [t("word.rank"), (row) => format.count(row.rank)],
  ];
  const about = t("avoid.scope", { ...page, horizon: months(page.horizon) });
  return [
    provenance(page, query, csv("predictions", { ...here().query, ...WORST_FIRST, limit: LARGEST_PAGE, offset: "" })),
    fetchedVerdict(query),
    listMessages(page),
    page.total
      ? card(
          counted("avoid.count", page.total),
          { about },
          table(t("avoid.title"), page.items, columns),
          pager(page, PAGE, query.offset),
        )
      : h("div.card", empty(t("avoid.none"), t("avoid.none_text"))),
  ];
}
