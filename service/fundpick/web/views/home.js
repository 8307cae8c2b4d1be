// The first screen: what the service can do for a reader, and how far each part has been proven.

import { get } from "../api.js";
import { BUYER, OF_ONE_GROUP } from "../forms/options.js";
import { h } from "../html.js";
import { asLeft, shared } from "../memory.js";
import { badge, note } from "../parts.js";
import { t, text } from "../texts.js";
import { LIST_CHOICES } from "./lists.js";
import { picksFinding, verdictBadge } from "./verdict.js";

const MOST_DEPENDABLE_FIRST = ["cash", "multimarket", "equity"];

export const needsPicks = true;
export const heading = () => [t("home.title"), t("home.about")];

export const load = () => Promise.all([get("status"), get("savings")]);

const part = (title, href, mark, finding) => h("li", h("h3", h("a", { href }, title)), mark, h("p", finding));

/** Keep the reader's filters, apart from those that belong to another group. */
function picksOf(group) {
  const isSame = (shared(["group"]).group || "equity") === group;
  return asLeft("picks", LIST_CHOICES, isSame ? {} : { ...OF_ONE_GROUP, group });
}

function picksPart({ group, models }) {
  const model = models.find(({ recipe, horizon }) => recipe === "peer" && horizon === "3m") ?? models[0];
  const href = picksOf(group);
  const title = t(`home.picks.${group}`);
  if (!model) return part(title, href, badge(t("operations.no_list")));
  const { evidence } = model;
  return part(title, href, verdictBadge(evidence.verdict), picksFinding(evidence, model) ?? t("verdict.no_months"));
}

/** The records of the groups are pooled by their cases. A fund's page gives that of its own group. */
function cheaperPart(kind, records) {
  const own = records.filter((record) => record.kind === kind && record.cases);
  const cases = own.reduce((sum, record) => sum + record.cases, 0);
  const won = own.reduce((sum, record) => sum + record.cases * record.win_rate, 0) / cases;
  const [title, href] = [t(`home.cheaper.${kind}`), asLeft("holdings", BUYER)];
  if (!cases) return part(title, href, badge(t("home.no_record")), text(`twins.no_record.${kind}`));
  const finding = own.length > 1 ? t("home.won", { won, cases }) : t("home.won_and_saved", { ...own[0], won });
  return part(title, href, badge(t("home.measured"), won > 0.5 ? "good" : "warn"), finding);
}

export function draw([{ groups }, { items: records }]) {
  const ranked = MOST_DEPENDABLE_FIRST.flatMap((name) => groups.filter(({ group }) => group === name));
  const isLive = groups.some(({ models }) => models.some(({ evidence }) => evidence.live_months));
  const start = (name, kind) => h(`a.${kind}`, { href: asLeft(name, BUYER) }, t(`home.start.${name}`));
  return [
    h("div.actions", start("holdings", "button.primary"), start("clients", "button")),
    h(
      "section.card",
      h("h2", t("home.proof")),
      h("ul.parts", cheaperPart("cash", records), cheaperPart("twin", records), ranked.map(picksPart)),
      note(isLive ? t("home.partly_backfilled") : t("home.backfilled")),
    ),
  ];
}
