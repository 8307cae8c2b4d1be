import { get } from "../api.js";
import { card, facts, gauge, h, list } from "../dom.js";
import * as format from "../format.js";
import { CLASSES, inputName } from "../words.js";
import { verdict } from "./evidence.js";
import { versionBadges } from "./operations.js";

export const heading = () => ["Model card"];

export async function body({ subject, retitle }) {
  const model = await get(`models/${encodeURIComponent(subject)}`);
  const { class_limits: limits, importances } = model;
  const scope = limits.pooled ? "pooled over all months" : "the mean of each month's own";
  const largest = Math.max(...Object.values(importances));
  const faults = [...model.failed_gates, model.file_fault].filter(Boolean);
  const asGiven = (values) => Object.entries(values).map(([name, value]) => [name, h("code", String(value))]);
  retitle(model.version, "Model card. A version never changes; a retrain is a new one.");
  return [
    h("div.provenance", h("p", h("strong", `Cutoff ${format.day(model.cutoff)}`), versionBadges(model))),
    faults.length > 0 && h("div.callout.bad", list(faults)),
    verdict(model.results, model.horizon, "Only the month-ends that this version answered for count here."),
    h("div.columns",
      h("div.content",
        card("Training", {}, facts([
          ["Trained", format.moment(model.trained_at), `in ${format.decimal(model.training_seconds)} s`],
          ["Months", `${format.month(model.first_month)} to ${format.month(model.last_month)}`],
          ["Rows", format.count(model.row_count), `of ${format.plural(model.fund_count, "fund")}`],
          ...CLASSES.map((name, at) => [`Labelled “${name.toLowerCase()}”`, format.count(model.class_counts[at])]),
          ["Class limits", `${format.gain(limits.lower)} and ${format.gain(limits.upper)}`, scope],
        ])),
        card("Lineage", { about: "With the SHA-256 of its training rows and of its file." }, facts(asGiven({
          Data: model.data_fingerprint,
          File: format.text(model.file),
          Checksum: format.text(model.checksum),
          ...model.libraries,
        }))),
      ),
      h("div.content",
        card("Importance of each input", { about: "Its share of the decrease in impurity." },
          facts(Object.entries(importances).map(([input, weight]) =>
            [inputName(input), gauge(weight / largest, format.percent(weight))])),
        ),
        card("Forest", {}, facts(asGiven(model.parameters))),
      ),
    ),
  ];
}
