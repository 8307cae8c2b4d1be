// The editor of the reader's holdings, which this browser keeps. They never go into the address.

import { address, request } from "../api.js";
import * as format from "../format.js";
import { h } from "../html.js";
import { language } from "../language.js";
import { action, card, fold, note } from "../parts.js";
import { explanation, technical } from "../problems.js";
import { listed } from "../route.js";
import { storedHoldings } from "../storage.js";
import { counted, t } from "../texts.js";
import { useLayoutEffect, useRef, useState } from "../vendor/hooks.js";
import { idOf, TextField } from "./fields.js";
import { FundPicker, knownName } from "./fund-picker.js";
import { field } from "./options.js";
import { DAY, MONEY } from "./typed.js";

const MOST_HOLDINGS = 200;
const ADD = { name: "add", label: t("holdings.add"), most: MOST_HOLDINGS };

let lastKey = 0;
const keyed = (holdings) => holdings.map((holding) => ({ ...holding, key: ++lastKey }));

/** Names come from searches and reviews. Asking for each fund's would list the holdings in the service's log. */
const nameOf = (row) => knownName(row.fund) ?? row.name;
const toStore = ({ key, ...holding }) => ({ ...holding, name: nameOf(holding) });
const toSend = ({ key, name, ...holding }) => ({ ...holding, amount: Number(holding.amount) });

function fieldsOf({ key, fund }) {
  const own = (name, kind) => {
    const { label } = field(name);
    return { name: `${name}-${key}`, label, fullLabel: `${label}, ${format.cnpj(fund)}`, kind };
  };
  return { amount: own("amount", MONEY), bought: own("bought", DAY) };
}

/** Return the editor, and the holdings as the API takes them. Those are null while any lacks its amount or its day. */
export function useHoldings(mistakes) {
  const [rows, setRows] = useState(() => keyed(storedHoldings.read() ?? []));
  const [isKept, setKept] = useState(true);
  const [removed, setRemoved] = useState([]);
  const focusNext = useRef(null);
  const loaded = useRef(rows);
  useLayoutEffect(() => {
    if (rows !== loaded.current) setKept(storedHoldings.write(rows.map(toStore)));
    document.getElementById(focusNext.current)?.focus();
    focusNext.current = null;
  }, [rows]);
  useLayoutEffect(() => {
    // Without this, a second tab would save its older list over the newer one.
    function follow() {
      loaded.current = keyed(storedHoldings.read() ?? []);
      setRows(loaded.current);
    }
    addEventListener("storage", follow);
    return () => removeEventListener("storage", follow);
  }, []);

  const append = (added) => setRows((before) => [...before, ...added]);

  function addFunds(ids) {
    const added = keyed(listed(ids).map((fund) => ({ fund })));
    if (document.activeElement.id === idOf(ADD)) focusNext.current = idOf(fieldsOf(added[0]).amount);
    append(added);
  }

  function remove(gone) {
    for (const each of gone.flatMap((row) => Object.values(fieldsOf(row)))) mistakes.bind(each).onMistake(null);
    setRemoved(gone);
    setRows((before) => before.filter((row) => !gone.includes(row)));
    focusNext.current = "undo";
  }

  function undo() {
    setRows((before) => [...before, ...removed].sort((one, other) => one.key - other.key));
    setRemoved([]);
  }

  function rowOf(row) {
    const input = ([name, own]) => {
      const onValue = (value) =>
        setRows((before) => before.map((each) => (each.key === row.key ? { ...each, [name]: value } : each)));
      return h(TextField, { value: row[name], onValue, ...mistakes.bind(own) });
    };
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
        h("button.quiet", { type: "button", onClick: () => remove([row]) }, t("word.remove")),
      ),
    );
  }

  const about = t("holdings.private");
  const element = card(
    t("holdings.title"),
    { about, aside: rows.length > 1 && action(t("holdings.clear"), () => remove(rows)) },
    !isKept && h("p.callout.warn", t("holdings.not_kept")),
    rows.length > 0 && h("ul.holdings", rows.map(rowOf)),
    removed.length > 0 &&
      h(
        "p.muted",
        counted("holdings.removed", removed.length),
        " ",
        h("button.quiet", { id: "undo", type: "button", onClick: undo }, t("holdings.undo")),
      ),
    h("div.fields", h(FundPicker, { value: "", onValue: addFunds, ...mistakes.bind(ADD) })),
    h(Import, { onHoldings: (holdings) => append(keyed(holdings)) }),
  );
  const isComplete = rows.every((row) => row.amount && row.bought);
  return { element, value: isComplete ? rows.map(toSend) : null };
}

/** The service reads a pasted or loaded table, since it knows how spreadsheets write numbers and dates. */
function Import({ onHoldings }) {
  const [state, setState] = useState({});
  const pasted = useRef();

  async function read(body) {
    if (state.busy) return;
    setState({ busy: true });
    try {
      const { holdings } = await request(address("holdings", { language }), {
        method: "POST",
        headers: { "Content-Type": "application/octet-stream" },
        body,
      });
      onHoldings(holdings);
      if (typeof body === "string") pasted.current.value = "";
      setState({ added: holdings.length });
    } catch (problem) {
      setState({ problem });
    }
  }

  async function onFile({ target }) {
    if (target.files[0]) await read(target.files[0]);
    target.value = ""; // This lets the same file be chosen again once it is corrected.
  }

  const { problem, added, busy } = state;
  return fold(
    { id: "import", title: t("holdings.import") },
    h(
      "div.stack.import",
      h(
        "div",
        h("label", { for: "pasted" }, t("holdings.paste")),
        h("textarea", { id: "pasted", ref: pasted, rows: 4, placeholder: t("holdings.example") }),
      ),
      h(
        "div.actions",
        action(t("holdings.add_pasted"), () => read(pasted.current.value)),
        h(
          "label.button",
          t("holdings.file"),
          h("input.unseen", { type: "file", accept: ".csv,.txt,.tsv,.xlsx", onChange: onFile }),
        ),
      ),
      h(
        "div",
        { role: "status" },
        busy && note(t("loading.usual")),
        added && note(counted("holdings.added", added)),
        problem &&
          h(
            "div.callout.bad",
            h("p", explanation(problem)),
            problem.detail && technical("import problem", problem.detail),
          ),
      ),
    ),
  );
}
