// The API's names, in a reader's words.

import * as format from "./format.js";

export const WINDOWS = { "1m": "1 month", "3m": "3 months", "6m": "6 months", "12m": "12 months", "24m": "24 months" };
export const MEASURES = {
  return: "Return",
  volatility: "Volatility",
  beta: "Beta to the Ibovespa",
  tracking_error: "Tracking error",
  sharpe: "Sharpe ratio",
  information_ratio: "Information ratio",
};
export const INDICATORS = Object.fromEntries(
  Object.entries(MEASURES).flatMap(([measure, name]) =>
    Object.entries(WINDOWS).map(([window, span]) => [`${measure}_${window}`, `${name}, ${span}`]),
  ),
);
export const isPercent = (indicator) => /^(return|volatility|tracking_error)/.test(indicator);
export const indicatorFormat = (indicator) => (isPercent(indicator) ? format.percent : format.decimal);

const INPUTS = {
  ...INDICATORS,
  recent_alpha: "Lead over other funds, last few months",
  lasting_alpha: "Lead over other funds, last two years",
  alpha_to_risk: "Lead over other funds, for its risk",
  specific_alpha: "Lead over funds that invest alike",
  consistency: "How steadily it led, week by week",
  relative_momentum: "Recent, steady lead over other funds",
  style_alpha: "Return beyond its style, 2 years",
  recent_style_alpha: "Return beyond its style, lately",
  net_assets: "Size",
};
export const inputName = (input) => INPUTS[input] ?? format.words(input);

export const CLASSES = ["Trail", "Keep pace", "Lead"];
export const AUDIENCES = { general: "General public", qualified: "Qualified investors", professional: "Professionals" };
export const CRITERIA = {
  score: "Highest score",
  low_vol_high_return: "Low volatility, high return",
  high_return: "Highest 1-month return",
};
export const VERDICTS = {
  skill: { tone: "good", name: "Skill", headline: "These rankings have shown skill" },
  inconclusive: { tone: "warn", name: "Inconclusive", headline: "It is not proven that these rankings work" },
  harmful: { tone: "bad", name: "Harmful", headline: "These rankings have done worse than chance" },
};
export const INELIGIBLE = {
  not_equity: "it is not classed as equity",
  no_valid_quota: "it filed no valid quota",
  too_few_shareholders: "it has too few shareholders",
  history_too_short: "it has under two years of quotas",
  too_many_days_missing: "too many of its days are missing",
};
export const NOTES = {
  not_a_business_day: "Not a business day",
  invalid_quota: "The quota is missing or not above zero",
  duplicate: "Filed more than once",
  other_subclass: "Of a subclass that is not followed",
  misplaced_decimal: "A misplaced decimal point",
  split: "A split of the quota, which is no return",
  unconfirmed_jump: "A jump that net assets do not confirm",
  line_continued: "The same series, under a new subclass or regime",
  line_changed: "Another subclass is followed from here",
  large_move_believed: "A large move, believed",
};
