// The API's names, in the reader's words.

import * as format from "./format.js";
import { counted, hasText, t } from "./texts.js";

export const WINDOWS = ["1m", "3m", "6m", "12m", "24m"];
export const MEASURES = ["return", "volatility", "beta", "tracking_error", "sharpe", "information_ratio"];
export const CLASSES = [t("class.trail"), t("class.keep_pace"), t("class.lead")];

export const months = (window) => counted("count.months", Number.parseInt(window, 10));
export const days = (count) => (count == null ? format.MISSING : counted("count.days", count));
export const fundCount = (count) => counted("count.funds", count);
export const range = (write, ends) =>
  ends ? t("word.range", { from: write(ends[0]), to: write(ends[1]) }) : format.MISSING;

export function yesNo(value) {
  if (value == null) return format.MISSING;
  return value ? t("word.yes") : t("word.no");
}

/** Return the words for a value of which CVM or an older release may know more kinds than the catalogue. */
export function named(group, value) {
  if (value == null) return format.MISSING;
  return hasText(`${group}.${value}`) ? t(`${group}.${value}`) : value.replaceAll("_", " ");
}

export const INDICATORS = Object.fromEntries(
  MEASURES.flatMap((measure) =>
    WINDOWS.map((window) => [`${measure}_${window}`, `${t(`measure.${measure}`)}, ${months(window)}`]),
  ),
);
export const isPercent = (indicator) => /^(return|volatility|tracking_error)/.test(indicator);

export const featureName = (feature) => INDICATORS[feature] ?? named("feature", feature);

export function featureMeaning(feature) {
  const name = feature in INDICATORS ? feature.replace(/_\d+m$/, "") : feature;
  return hasText(`meaning.${name}`) ? t(`meaning.${name}`) : null;
}

/** A job's step is English. Its words choose the text, and what follows their colon names a model or a group. */
export function stepName(step) {
  const [words, subject] = (step ?? "Starting").split(": ");
  const name = `step.${words.toLowerCase().replace(/\W+/g, "_")}`;
  return [hasText(name) ? t(name) : words, subject].filter(Boolean).join(": ");
}

export const rankOf = (rank, total) => (rank == null ? format.MISSING : t("word.rank_of", { rank, total }));
