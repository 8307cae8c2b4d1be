// Whether following the picks has worked, in words for someone who is no statistician.

import { get } from "../api.js";
import * as format from "../format.js";
import { scaleOf } from "../groups.js";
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

/** Say how following the list has gone against the average fund, or return null if it has not been followed yet. */
function picksFinding(evidence, { group, horizon = "3m" }) {
  const { picks_excess: excess, followed_months } = evidence;
  if (excess == null) return null;
  const values = {
    months: months(followed_months),
    excess: scaleOf(group).percent(Math.abs(excess)),
    horizon: months(horizon),
  };
  return sentences(excess >= 0 ? t("verdict.ahead", values) : t("verdict.behind", values), luck(evidence));
}

function finding(evidence, model) {
  if (!evidence.months) return t("verdict.no_months");
  return sentences(
    picksFinding(evidence, model),
    evidence.months < FEWEST_MONTHS
      ? t("verdict.few_months", { judged: months(evidence.months), fewest: FEWEST_MONTHS })
      : t(`verdict.ranking.${evidence.ranking_verdict}`),
    !evidence.live_months && t("verdict.none_live"),
  );
}

/** `model` is {group, horizon}. */
export function verdict(evidence, model, more) {
  const { picks_excess, picks_excess_interval: interval, picks_excess_after_tax: taxed } = evidence;
  const { gain } = scaleOf(model.group);
  return h(
    `section.verdict.${TONES[evidence.verdict]}`,
    h("div", h("h2", t(`verdict.headline.${evidence.verdict}`)), h("p", finding(evidence, model), " ", more)),
    evidence.months > 0 &&
      figures([
        [t("verdict.excess"), gain(picks_excess), interval && `95%: ${range(gain, interval)}`],
        taxed != null && [t("measure.after_tax"), gain(taxed)],
        [t("verdict.live"), format.count(evidence.live_months)],
      ]),
  );
}

const judged = (query) => only(query, ["group", "horizon", "recipe", "as_of"]);

export const linkedVerdict = (evidence, query) =>
  verdict(evidence, query, link(t("verdict.more"), "evidence", judged(query)));

/** The verdict for an answer that does not carry one. If it fails to load, the answer still shows. */
export const fetchedVerdict = (query) =>
  h(Part, {
    name: `verdict for ${JSON.stringify(judged(query))}`,
    title: t("verdict.failed"),
    load: () => get("evidence", judged(query)),
    draw: (evidence) => linkedVerdict(evidence, query),
  });
