// The card of one model version.

import { get } from "../api.js";
import * as format from "../format.js";
import { groupName, scaleOf } from "../groups.js";
import { h } from "../html.js";
import { badge, card, facts, gauge, list } from "../parts.js";
import { t } from "../texts.js";
import { CLASSES, featureMeaning, featureName, fundCount, range } from "../words.js";
import { versionBadges } from "./operations.js";
import { verdict } from "./verdict.js";

export const heading = ({ subject }) => [subject, t("model.about")];
export const load = ({ subject }) => get(`models/${subject}`);

const asGiven = (entries) => entries.map(([name, value]) => [name, h("code", String(value))]);

const resultsCard = (results) =>
  card(
    t("model.results"),
    { about: t("model.own_months") },
    facts([
      [t("word.months"), format.count(results.months)],
      [t("evidence.correlation"), format.fine(results.rank_ic)],
    ]),
  );

function trainingCard({ class_limits: limits, ...model }) {
  const scope = limits.pooled ? t("model.pooled") : t("model.monthly");
  return card(
    t("model.training"),
    {},
    facts([
      [t("model.trained"), format.moment(model.trained_at), `${format.decimal(model.training_seconds)} s`],
      [t("word.months"), range(format.month, [model.first_month, model.last_month])],
      [t("model.rows"), format.count(model.row_count), fundCount(model.fund_count)],
      ...CLASSES.map((name, at) => [
        t("model.labelled", { name: name.toLowerCase() }),
        format.count(model.class_counts[at]),
      ]),
      [t("model.limits"), range(scaleOf(model.group).gain, [limits.lower, limits.upper]), scope],
    ]),
  );
}

const promotionCard = ({ version }) =>
  card(
    t("model.promote"),
    { about: t("model.promote_about") },
    h("code", `fundpick models promote ${version} --reason "…"`),
  );

export function draw(model) {
  const largest = Math.max(...Object.values(model.importances));
  const faults = [...model.failed_gates, model.file_fault].filter(Boolean);
  const importance = ([feature, weight]) => [
    [featureName(feature), h("small", featureMeaning(feature))],
    gauge(weight / largest, format.percent(weight)),
  ];
  return [
    h(
      "div.provenance",
      h("p", h("strong", t("model.cutoff", model)), badge(groupName(model.group)), versionBadges(model)),
    ),
    faults.length > 0 && h("div.callout.bad", { lang: "en" }, list(faults)),
    verdict(model.record, model, t("model.record")),
    h(
      "div.columns",
      h(
        "div.stack",
        resultsCard(model.results),
        trainingCard(model),
        !model.active && !faults.length && promotionCard(model),
        card(
          t("model.lineage"),
          { about: t("model.lineage_about") },
          facts(
            asGiven([
              [t("model.data"), model.data_fingerprint],
              [t("model.file"), format.text(model.file)],
              ["Checksum", format.text(model.checksum)],
              ...Object.entries(model.libraries),
            ]),
          ),
        ),
      ),
      h(
        "div.stack",
        card(
          t("model.importance"),
          { about: t("model.importance_about") },
          facts(Object.entries(model.importances).map(importance)),
        ),
        card(t("model.parameters"), {}, facts(asGiven(Object.entries(model.parameters)))),
      ),
    ),
  ];
}
