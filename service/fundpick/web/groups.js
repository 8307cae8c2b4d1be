// The groups of funds, and how each one's returns are written.

import * as format from "./format.js";
import { h } from "./html.js";
import { signed } from "./parts.js";
import { t, text } from "./texts.js";
import { isPercent } from "./words.js";

export const GROUPS = ["equity", "cash", "multimarket", "credit", "bonds", "fx"];
export const BENCHMARK_NAMES = { ibovespa: "Ibovespa", cdi: "CDI" };

export const groupName = (group) => text(`handout.group.${group ?? "other"}`);

/** A loss is no share of the CDI, so it has none. */
export const ofCdi = (share) => (share > 0 && Number.isFinite(share) ? t("word.of_cdi", { share }) : null);

/**
 * Each has the benchmarks to show, the formats of returns, and `earned(return, share of the CDI)`, which draws one.
 * Funds that follow the CDI differ by hundredths of a percent, and Brazilians read them as a percentage of it.
 */
export const SCALES = {
  ibovespa: {
    benchmarks: ["ibovespa", "cdi"],
    gain: format.gain,
    percent: format.percent,
    earned: (value) => signed(value),
  },
  cdi: {
    benchmarks: ["cdi"],
    gain: format.fineGain,
    percent: format.finePercent,
    earned: (value, share) =>
      ofCdi(share)
        ? [h("span.nowrap", ofCdi(share)), h("small", format.fineGain(value))]
        : signed(value, format.fineGain),
  },
};

export const scaleOf = (group = "equity") => (group === "equity" ? SCALES.ibovespa : SCALES.cdi);

/** Draw one of a fund's indicators, such as `return_12m`. */
export function indicatorCell(name, { indicators, share_of_cdi }, scale) {
  const value = indicators?.[name];
  if (name.startsWith("return_")) return scale.earned(value, share_of_cdi?.[name.replace("return_", "")]);
  return isPercent(name) ? scale.percent(value) : format.decimal(value);
}
