// The weights of a backtest's funds. Its value has one for each of `funds`, with commas, or is empty for equal ones.

import * as format from "../format.js";
import { h } from "../html.js";
import { listed } from "../route.js";
import { t } from "../texts.js";
import { TextField } from "./fields.js";
import { FundName } from "./fund-picker.js";
import { Mistake, NUMBER } from "./typed.js";

const WEIGHT = {
  inputmode: "decimal",
  show: format.number,
  read(text) {
    if (!(NUMBER.read(text) >= 0.01)) throw new Mistake(t("mistake.weight"));
    return NUMBER.read(text);
  },
};

const sum = (weights) => weights.reduce((total, weight) => total + Number(weight), 0);
const rounded = (weight) => String(Number(weight.toFixed(2)));

/** Return the weights for a new list of funds. Each keeps its own, and a new one gets the mean. */
export function realigned(funds, query) {
  const [before, weights] = [listed(query.funds), listed(query.weights)];
  if (!weights.length) return "";
  const mean = rounded(sum(weights) / weights.length);
  return listed(funds)
    .map((id) => weights[before.indexOf(id)] ?? mean)
    .join(",");
}

export function Weights({ value, query, onValue, bind }) {
  const funds = listed(query.funds);
  if (funds.length < 2) return null;
  const equal = rounded(100 / funds.length);
  const weights = funds.map((_, at) => listed(value)[at] ?? equal);
  const input = (id, at) =>
    h(TextField, {
      key: id,
      value: weights[at],
      onValue: (weight) => onValue(weights.with(at, weight || equal).join(",")),
      ...bind({
        name: `weight-${id}`,
        label: h(FundName, { id }),
        fullLabel: `${t("field.weights")}, ${format.cnpj(id)}`,
        kind: WEIGHT,
        hint: t("hint.weight", { share: weights[at] / sum(weights) }),
      }),
    });
  return h("fieldset.weights", h("legend", t("field.weights")), h("div.fields", funds.map(input)));
}
