// Whether following the picks has worked, in words for someone who is no statistician.

import { get } from "../api.js";
import * as format from "../format.js";
import { h } from "../html.js";
import { badge, figures, link, sentences } from "../parts.js";
import { only } from "../route.js";
import { Part } from "../states.js";
import { t } from "../texts.js";
import { months, range } from "../words.js";

const FEWEST_MONTHS = 24;
const TONES = { skill: "good", inconclusive: "warn", harmful: "bad" };

export const verdictBadge = (name) => badge(t(`verdict.${name}`), TONES[name]);

function luck({ verdict: overall, picks_excess_interval: interval }) {
  if (!interval || (interval[0] <= 0 && interval[1] >= 0)) return t("verdict.luck");
  return overall === "inconclusive" ? t("verdict.partly") : t("verdict.clear");
}

function picksFinding(evidence, horizon) {
  const { picks_excess: excess, followed_months } = evidence;
  if (excess == null) return null;
  const values = { months: months(followed_months), excess: Math.abs(excess), horizon: months(horizon) };
  return sentences(excess >= 0 ? t("verdict.ahead", values) : t("verdict.behind", values), luck(evidence));
}

function finding(evidence, horizon) {
  if (!evidence.months) return t("verdict.no_months");
  return sentences(
    picksFinding(evidence, horizon),
    evidence.months < FEWEST_MONTHS
      ? t("verdict.few_months", { judged: months(evidence.months), fewest: FEWEST_MONTHS })
      : t(`verdict.ranking.${evidence.ranking_verdict}`),
    !evidence.live_months && t("verdict.none_live"),
  );
}

export function verdict(evidence, horizon, more) {
  const { picks_excess, picks_excess_interval: interval } = evidence;
  return h(
    `section.verdict.${TONES[evidence.verdict]}`,
    h("div", h("h2", t(`verdict.headline.${evidence.verdict}`)), h("p", finding(evidence, horizon), " ", more)),
    evidence.months > 0 &&
      figures([
        [t("verdict.excess"), format.gain(picks_excess), interval && `95%: ${range(format.gain, interval)}`],
        [t("verdict.live"), format.count(evidence.live_months), t("verdict.backfilled", evidence)],
      ]),
  );
}

const judged = (query) => only(query, ["horizon", "recipe", "as_of"]);

export const linkedVerdict = (evidence, horizon, query) =>
  verdict(evidence, horizon, link(t("verdict.more"), "evidence", judged(query)));

/** The verdict for an answer that does not carry one. If it fails to load, the answer still shows. */
export const fetchedVerdict = (query) =>
  h(Part, {
    name: `verdict for ${JSON.stringify(judged(query))}`,
    title: t("verdict.failed"),
    load: () => get("evidence", judged(query)),
    draw: (evidence) => linkedVerdict(evidence, evidence.horizon, query),
  });
