// The purchases that the reader types in, one on each line.

import * as format from "../format.js";
import { idOf, TextField } from "../forms/fields.js";
import { FundPicker, knownName } from "../forms/fund-picker.js";
import { field } from "../forms/options.js";
import { DAY, MONEY } from "../forms/typed.js";
import { h } from "../html.js";
import { quiet } from "../parts.js";
import { listed } from "../route.js";
import { t } from "../texts.js";
import { newKey } from "./kept.js";

const ADD = { name: "add", label: t("holdings.add"), most: 200 };

/** Names come from searches and reviews. Asking for each fund's would list the holdings in the service's log. */
const nameOf = (row) => knownName(row.fund) ?? row.name;

/** Return the purchases as the API takes them, or null while any lacks its amount or its day. */
export function typedHoldings({ typed }) {
  if (!typed.every((row) => row.amount && row.bought)) return null;
  return typed.map(({ key, name, ...holding }) => ({ ...holding, amount: Number(holding.amount) }));
}

function fieldsOf({ key, fund }) {
  const own = (name, kind) => {
    const { label } = field(name);
    return { name: `${name}-${key}`, label, fullLabel: `${label}, ${format.cnpj(fund)}`, kind };
  };
  return { amount: own("amount", MONEY), bought: own("bought", DAY) };
}

export function fundAdder({ change }, mistakes) {
  function onValue(ids) {
    const added = listed(ids).map((fund) => ({ fund, name: knownName(fund), key: newKey() }));
    const isTyping = document.activeElement.id === idOf(ADD);
    change(({ typed }) => ({ typed: [...typed, ...added] }));
    // The new line is drawn in a microtask that `change` has just queued.
    if (isTyping) queueMicrotask(() => document.getElementById(idOf(fieldsOf(added[0]).amount))?.focus());
  }
  return h(FundPicker, { value: "", onValue, ...mistakes.bind(ADD) });
}

export function typedRows({ kept, change }, mistakes) {
  function rowOf(row) {
    const replace = (changed, notice) =>
      change(
        ({ typed }) => ({ typed: typed.flatMap((each) => (each.key === row.key ? changed(each) : each)) }),
        notice,
      );
    const input = ([name, own]) =>
      h(TextField, {
        value: row[name],
        onValue: (value) => replace((each) => ({ ...each, [name]: value })),
        ...mistakes.bind(own),
      });
    const remove = () => replace(() => [], t("statement.removed", { name: nameOf(row) ?? row.fund }));
    return h(
      "li",
      { key: row.key },
      h(
        "div.holding",
        { role: "group", "aria-labelledby": `holding-${row.key}` },
        h(
          "div.fund",
          { id: `holding-${row.key}` },
          nameOf(row),
          h("small", [format.cnpj(row.fund), row.subclass].filter(Boolean).join(" · ")),
        ),
        Object.entries(fieldsOf(row)).map(input),
        quiet(t("word.remove"), remove),
      ),
    );
  }
  return kept.typed.length > 0 && h("ul.holdings", kept.typed.map(rowOf));
}
