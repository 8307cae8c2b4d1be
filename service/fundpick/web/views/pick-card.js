// One pick: what is expected of it, why, and on what terms it is sold.

import * as format from "../format.js";
import { scaleOf } from "../groups.js";
import { h } from "../html.js";
import { badge, bar, facts, figures, fold, fundLink, list, signed } from "../parts.js";
import { said, t } from "../texts.js";
import { CLASSES, days, featureName, months, named, range, rankOf } from "../words.js";

const known = (value, write) => (value == null ? h("span.muted", t("word.unknown")) : write(value));

export const termsFacts = ({ audience, terms }) =>
  facts([
    [t("fact.audience"), known(audience, (value) => named("audience", value))],
    [t("fact.minimum_investment"), known(terms.minimum_investment, format.reais)],
    [t("fact.days_to_redeem"), known(terms.days_to_redeem, days)],
    [t("fact.management_fee"), known(terms.management_fee, format.fee)],
  ]);

/** `largest` is {contribution, excess}: the largest of each on the page, so that the bars of its cards compare. */
export function pickCard(pick, answer, largest, linkQuery) {
  const scale = scaleOf(answer.model.group);
  const { fund, twins } = pick;
  const isNew = answer.changes?.entered.some((entered) => entered.id === fund.id);
  return h(
    "article.card.pick",
    { key: fund.id },
    h(
      "header",
      h("span.label", pick.label),
      h("div", h("h2", fundLink(fund, linkQuery)), h("small", fund.manager ?? t("fund.no_manager"))),
      pick.kept ? badge(t("pick.kept"), "note") : isNew && badge(t("pick.new"), "good"),
    ),
    figures([
      [t("word.rank"), rankOf(pick.rank, answer.eligible_funds)],
      [t("pick.year"), scale.earned(pick.return_12m, answer.sharesOfCdi[fund.id])],
      [t("measure.volatility"), scale.percent(pick.volatility_1m)],
    ]),
    outlook(pick, answer, largest.excess),
    termsFacts(pick),
    h(
      "div.remarks",
      pick.warnings.map((warning) => h("p.callout.warn", said(warning))),
      !pick.can_buy && badge(t("pick.keep_only"), "warn"),
      pick.filler && badge(t("pick.filler"), "warn"),
      fold(
        { id: `reasons of ${fund.id}`, title: t("pick.why", { score: format.score(pick.score) }) },
        reasons(pick, answer.base_score, largest.contribution),
        twins.length > 0 && [h("h3", t("pick.twins")), list(twins.map((twin) => fundLink(twin, linkQuery)))],
      ),
    ),
  );
}

/** Show the expected range against the average fund. A model that gives none shows its three chances instead. */
export function outlook({ expected_excess, excess_range, probabilities }, { horizon, model }, largest) {
  if (!excess_range) return odds(probabilities);
  const { gain } = scaleOf(model.group);
  const [low, high] = excess_range;
  const at = (value) => 50 + (50 * value) / (largest ?? Math.max(-low, high));
  return h(
    "div.outlook",
    h("p", h("span", t("pick.expected", { horizon: months(horizon) })), h("b", gain(expected_excess))),
    h(
      "div",
      { "aria-hidden": "true" },
      h("span.span", { style: { left: `${at(low)}%`, right: `${100 - at(high)}%` } }),
      h("span.zero"),
      h("span.mark", { style: { left: `${at(expected_excess)}%` } }),
    ),
    h("small", t("pick.range", { range: range(gain, excess_range) })),
  );
}

const odds = (probabilities) =>
  h(
    "div.odds",
    h(
      "div",
      { "aria-hidden": "true" },
      probabilities.map((chance) => h("span", { style: { flexGrow: chance } })),
    ),
    h(
      "p",
      probabilities.map((chance, at) => h("span", `${CLASSES[at]} `, h("b", format.share(chance)), " ")),
    ),
  );

function standing(percentile) {
  if (percentile == null) return t("pick.not_known");
  const share = format.share(Math.min(Math.max(percentile, 1 - percentile), 0.99));
  return percentile >= 0.5 ? t("pick.higher", { share }) : t("pick.lower", { share });
}

/** The lines add up to the score exactly as they are written, since the remainder takes the rounding too. */
function reasons(pick, base, largest) {
  const written = (value) => Number(value.toFixed(3));
  const parts = [base, ...pick.reasons.map((reason) => reason.contribution)].map(written);
  const rest = written(parts.reduce((left, part) => left - part, written(pick.score)));
  const line = (name, value, mark) => h("li", h("div", name), mark ?? h("span"), signed(written(value), format.score));
  return h(
    "ul.reasons",
    line(t("pick.base"), base),
    pick.reasons.map(({ input, contribution, percentile }) =>
      line(
        [featureName(input), h("small", standing(percentile))],
        contribution,
        bar(Math.abs(contribution) / largest, contribution < 0 ? "bad" : "good"),
      ),
    ),
    rest !== 0 && line(t("pick.rest"), rest),
    line(t("word.score"), pick.score),
  );
}
