// The month's list of picks.

import { get } from "../api.js";
import { csv } from "../download.js";
import { h } from "../html.js";
import { asLeft } from "../memory.js";
import { card, fold, fundLink, list, none, versionLink } from "../parts.js";
import { here, only } from "../route.js";
import { said, t } from "../texts.js";
import { featureMeaning, featureName, months } from "../words.js";
import {
  backtestButton,
  DAY_CHOICES,
  exclusions,
  LIST_CHOICES,
  listForm,
  listMessages,
  noFundPasses,
  provenance,
} from "./lists.js";
import { pickCard } from "./pick-card.js";
import { linkedVerdict } from "./verdict.js";

export { listTabs as tabs } from "./lists.js";
export const needsPicks = true;
export const shares = LIST_CHOICES;
export const form = () => listForm();

/** A list is a past one only if a newer one exists, whatever day was asked for. */
export async function load({ query }) {
  const newest = query.as_of && get("picks", { ...only(query, ["horizon", "recipe"]), n: 1 }).catch(() => null);
  const answer = await get("picks", query);
  return { ...answer, isPast: Boolean(newest) && (await newest)?.as_of !== answer.as_of };
}

export function heading(_place, answer) {
  const about = t("picks.about");
  if (!answer) return [t("menu.picks"), about];
  if (answer.isPast) return [t("picks.past"), about];
  return [answer.stale ? t("picks.latest") : t("picks.current"), about];
}

export function draw(answer, { query }) {
  const { picks, changes } = answer;
  const linkQuery = only(query, DAY_CHOICES);
  const largest = (values) => Math.max(...picks.flatMap(values).map(Math.abs));
  const scale = {
    contribution: largest((pick) => pick.reasons.map((reason) => reason.contribution)),
    excess: largest((pick) => pick.excess_range ?? []),
  };
  return [
    provenance(answer, backtestButton(), csv("picks", here().query)),
    linkedVerdict(answer.evidence, answer.horizon, query),
    listMessages(answer),
    picks.length
      ? h(
          "div.picks",
          picks.map((pick) => pickCard(pick, answer, scale, linkQuery)),
        )
      : noFundPasses(),
    h(
      "div.columns",
      h(
        "div.stack",
        changes && changesCard(answer, query, linkQuery),
        Object.keys(answer.excluded).length > 0 && exclusionsCard(answer),
      ),
      guideCard(answer),
    ),
  ];
}

function changesCard({ changes, picks, eligible_funds }, query, linkQuery) {
  const side = (title, funds, why) => [
    h("h3", title),
    funds.length
      ? h(
          "ul.rows",
          funds.map((fund) => h("li", h("div.fund", fundLink(fund, linkQuery), h("small", why(fund))))),
        )
      : none(),
  ];
  const entry = ({ id }) =>
    t("picks.entry", { rank: picks.find((pick) => pick.fund.id === id).rank, total: eligible_funds });
  const about = query.held ? t("picks.since_held") : t("picks.since", changes);
  return card(
    t("picks.changes"),
    { about },
    side(t("picks.entered"), changes.entered, entry),
    side(t("picks.left"), changes.left, (fund) => said(fund.message)),
  );
}

const exclusionsCard = (answer) =>
  card(t("picks.excluded"), { about: t("picks.excluded_about", answer) }, exclusions(answer));

function order({ criterion, picks }) {
  const fillers = picks.filter((pick) => pick.filler).length;
  const values = { criterion: t(`criterion.${criterion}`).toLowerCase(), fillers, picks: picks.length };
  if (!fillers) return t("guide.order", values);
  if (fillers === picks.length) return t("guide.all_fillers");
  return t("guide.some_fillers", values);
}

function guideCard(answer) {
  const features = [...new Set(answer.picks.flatMap((pick) => pick.reasons.map((reason) => reason.input)))];
  const meaning = (feature) => h("div", h("dt", featureName(feature)), h("dd", featureMeaning(feature)));
  return card(
    t("guide.title"),
    {},
    list([
      t("guide.score", { horizon: months(answer.horizon) }),
      answer.model.recipe === "paper" ? t("guide.paper") : t("guide.range"),
      order(answer),
      answer.diversify ? t("guide.diversified") : t("guide.undiversified"),
      t("guide.returns"),
      answer.uses_todays_terms ? t("guide.terms_used") : t("guide.terms"),
    ]),
    features.length > 0 &&
      fold({ id: "features", title: t("guide.features") }, h("dl.glossary", features.map(meaning))),
    h(
      "p.muted",
      `${t("field.recipe")}: `,
      versionLink(answer.model),
      " · ",
      h("a", { href: asLeft("portfolios", LIST_CHOICES) }, t("guide.portfolios")),
    ),
  );
}
