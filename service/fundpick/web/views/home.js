// The first screen: what the service can do for a reader, and how far each part has been proven.

import { get } from "../api.js";
import * as format from "../format.js";
import { BUYER, OF_ONE_GROUP } from "../forms/options.js";
import { groupName, scaleOf } from "../groups.js";
import { h } from "../html.js";
import { asLeft, shared } from "../memory.js";
import { badge, note } from "../parts.js";
import { t, text } from "../texts.js";
import { months } from "../words.js";
import { LIST_CHOICES } from "./lists.js";
import { verdictBadge } from "./verdict.js";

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
  const values = {
    excess: scaleOf(group).gain(evidence.picks_excess),
    horizon: months(model.horizon),
    months: months(evidence.followed_months),
  };
  const finding = evidence.picks_excess == null ? t("verdict.no_months") : t("home.followed", values);
  return part(title, href, verdictBadge(evidence.verdict), finding);
}

function cheaperPart(kind, records) {
  const own = records.filter((record) => record.kind === kind && record.cases);
  const [title, href] = [t(`home.cheaper.${kind}`), asLeft("holdings", BUYER)];
  if (!own.length) return part(title, href, badge(t("home.no_record")), text(`twins.no_record.${kind}`));
  const inGroup = ({ group, win_rate, cases }) =>
    t("home.won_in", { group: groupName(group).toLowerCase(), share: format.share(win_rate), cases });
  const finding =
    own.length > 1 ? t("home.won", { groups: own.map(inGroup).join("; ") }) : t("home.won_and_saved", own[0]);
  const tone = own.every((record) => record.win_rate > 0.5) ? "good" : "warn";
  return part(title, href, badge(t("home.measured"), tone), finding);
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
