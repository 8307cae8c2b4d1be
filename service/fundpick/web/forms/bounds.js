// The screener's field. Its value lists bounds such as `sharpe_12m>=0.5`, with commas.

import * as format from "../format.js";
import { h } from "../html.js";
import { action, chip } from "../parts.js";
import { listed } from "../route.js";
import { t } from "../texts.js";
import { useRef, useState } from "../vendor/hooks.js";
import { INDICATORS, isPercent } from "../words.js";
import { described, labelled, Menu } from "./fields.js";
import { NUMBER } from "./typed.js";

const SIGNS = { ">=": t("bounds.at_least"), "<=": t("bounds.at_most"), ">": t("bounds.above"), "<": t("bounds.below") };
const INDICATOR = {
  name: "indicator",
  label: t("word.indicator"),
  options: Object.entries(INDICATORS).map(([key, name]) => [key, isPercent(key) ? `${name} (%)` : name]),
};
const SIGN = { name: "sign", label: t("bounds.sign"), options: Object.entries(SIGNS) };
const LIMIT = { name: "limit", label: t("bounds.value") };

export const boundParts = (bound) => bound.split(/([<>]=?)/);

function inWords(bound) {
  const [indicator, sign, limit] = boundParts(bound);
  if (!(indicator in INDICATORS && sign)) return bound;
  return `${INDICATORS[indicator]}: ${SIGNS[sign]} ${isPercent(indicator) ? format.fee(limit) : format.number(limit)}`;
}

export function Bounds({ value, onValue }) {
  const [indicator, setIndicator] = useState("return_12m");
  const [sign, setSign] = useState(">=");
  const [mistake, setMistake] = useState(null);
  const input = useRef();
  const bounds = listed(value);

  function add() {
    try {
      const limit = NUMBER.read(input.current.value.trim()) / (isPercent(indicator) ? 100 : 1);
      onValue([...new Set([...bounds, `${indicator}${sign}${limit.toFixed(8).replace(/\.?0+$/, "")}`])].join(","));
      input.current.value = "";
      setMistake(null);
    } catch (error) {
      setMistake(error.message);
    }
  }

  function remove(bound) {
    onValue(bounds.filter((other) => other !== bound).join(","));
    input.current.focus();
  }

  const onKeyDown = (event) => event.key === "Enter" && add();
  return [
    h(Menu, { field: INDICATOR, value: indicator, onValue: (key) => setIndicator(key || INDICATOR.options[0][0]) }),
    h(Menu, { field: SIGN, value: sign, onValue: (key) => setSign(key || SIGN.options[0][0]) }),
    labelled(
      LIMIT,
      mistake,
      null,
      h("input", { ...described(LIMIT, mistake), ref: input, autocomplete: "off", onKeyDown }),
    ),
    h("div.field.bare", action(t("word.add"), add)),
    bounds.length > 0 &&
      h(
        "ul.chips",
        bounds.map((bound) => chip(bound, inWords(bound), remove)),
      ),
  ];
}
