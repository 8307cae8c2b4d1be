// The month's list of picks.

import { get } from "../api.js";
import { csv } from "../download.js";
import { h } from "../html.js";
import { card, fold, list, versionLink } from "../parts.js";
import { here, listed, only } from "../route.js";
import { t } from "../texts.js";
import { featureMeaning, featureName, months } from "../words.js";
import { changesCard, tradesCard } from "./changes.js";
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

/** Return each pick's last 12 months as a share of the CDI, by id. Equity is not read that way. */
async function sharesOfCdi({ model: { group }, as_of, picks }) {
  if (group === "equity" || !picks.length) return {};
  const { items } = await get("funds", { group, as_of, funds: picks.map((pick) => pick.fund.id).join(",") });
  return Object.fromEntries(items.map((fund) => [fund.id, fund.share_of_cdi?.["12m"]]));
}

/** A list is a past one only if a newer one exists, whatever day was asked for. */
export async function load({ query }) {
  const newest =
    query.as_of && get("picks", { ...only(query, ["group", "horizon", "recipe"]), n: 1 }).catch(() => null);
  const answer = await get("picks", query);
  return {
    ...answer,
    sharesOfCdi: await sharesOfCdi(answer),
    isPast: Boolean(newest) && (await newest)?.as_of !== answer.as_of,
  };
}

export function heading({ query }, answer) {
  const about = query.group === "cash" ? t("picks.about_cash") : t("picks.about");
  if (!answer) return [t("menu.picks"), about];
  if (answer.isPast) return [t("picks.past"), about];
  return [answer.stale ? t("picks.latest") : t("picks.current"), about];
}

export function draw(answer, { query }) {
  const { picks, changes } = answer;
  const linkQuery = only(query, DAY_CHOICES);
  const largest = (values) => Math.max(...picks.flatMap(values).map(Math.abs));
  const largestOf = {
    contribution: largest((pick) => pick.reasons.map((reason) => reason.contribution)),
    excess: largest((pick) => pick.excess_range ?? []),
  };
  return [
    provenance(answer, query, backtestButton(), csv("picks", here().query)),
    query.held && tradesCard(answer, listed(query.held), linkQuery),
    linkedVerdict(answer.evidence, query),
    listMessages(answer),
    picks.length
      ? h(
          "div.picks",
          picks.map((pick) => pickCard(pick, answer, largestOf, linkQuery)),
        )
      : noFundPasses(),
    h(
      "div.columns",
      h(
        "div.stack",
        changes && !query.held && changesCard(answer, linkQuery),
        Object.keys(answer.excluded).length > 0 && exclusionsCard(answer),
      ),
      guideCard(answer),
    ),
  ];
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

const spread = ({ diversify }) => (diversify ? t("guide.diversified") : t("guide.undiversified"));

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
      answer.model.group === "cash" ? t("guide.cash") : spread(answer),
      t("guide.returns"),
      answer.uses_todays_terms ? t("guide.terms_used") : t("guide.terms"),
    ]),
    features.length > 0 &&
      fold({ id: "features", title: t("guide.features") }, h("dl.glossary", features.map(meaning))),
    h("p.muted", `${t("field.recipe")}: `, versionLink(answer.model)),
  );
}
