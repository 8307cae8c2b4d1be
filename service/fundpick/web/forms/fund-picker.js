// A field in which funds are chosen by name, or pasted as CNPJs. Its value is their ids, with commas.

import { get, orNothing } from "../api.js";
import * as format from "../format.js";
import { groupName } from "../groups.js";
import { h } from "../html.js";
import { useAnswer } from "../loading.js";
import { chip } from "../parts.js";
import { holdClick, useSteady } from "../press.js";
import { explanation } from "../problems.js";
import { listed } from "../route.js";
import { t } from "../texts.js";
import { useEffect, useRef, useState } from "../vendor/hooks.js";
import { described, idOf, labelled, useDiscard } from "./fields.js";
import { cnpjsIn } from "./typed.js";

const SUGGESTIONS = 8;
const TYPING_PAUSE = 150; // milliseconds
const names = new Map();

/** Return a fund's short name if an earlier answer gave it, without asking the service. */
export const knownName = (id) => names.get(id);

export function learnNames(funds) {
  for (const fund of funds) names.set(fund.id, fund.short_name);
}

async function search(q, group) {
  const { items } = await get("funds", { q, group, limit: SUGGESTIONS, sort: "-net_assets" });
  learnNames(items);
  return items;
}

async function lookUp(id) {
  const fund = names.get(id) ? null : await get(`funds/${encodeURIComponent(id)}`).catch(orNothing);
  if (fund) names.set(id, fund.short_name);
  return names.get(id) ?? null;
}

/** Show a fund's short name, given only its id. */
export function FundName({ id }) {
  const { answer, busy } = useAnswer(`name of ${id}`, () => lookUp(id));
  if (!busy && answer === null) return h("span.down", t("picker.unknown", { cnpj: format.cnpj(id) }));
  return names.get(id) ?? format.cnpj(id);
}

/** Return the funds that match the text, once typing pauses. They are null until then. */
function useSuggestions(text, group) {
  const [settled, setSettled] = useState("");
  useEffect(() => {
    const timer = setTimeout(() => setSettled(text), TYPING_PAUSE);
    return () => clearTimeout(timer);
  }, [text]);
  const { answer, problem, busy } = useAnswer(settled ? `search of ${group} for ${settled}` : null, () =>
    search(settled, group),
  );
  return busy || settled !== text ? {} : { funds: answer, problem };
}

/** It searches every group, or with `field.ofGroup` the one that the page's `query` names. */
export function FundPicker({ field, value, query, mistake, onValue, onMistake }) {
  const group = field.ofGroup ? (query.group ?? "equity") : "all";
  const [text, setText] = useState("");
  const [active, setActive] = useState(0);
  const [open, setOpen] = useState(false);
  const input = useRef();
  const chosen = useRef();
  chosen.current = listed(value); // A search may end after the value has changed.
  const { funds, problem } = useSuggestions(text.trim(), group);
  const shownMistake = useSteady(mistake);
  const shownIds = listed(useSteady(value));
  useDiscard(() => setText(""));

  function add(ids, rest = "") {
    const all = [...new Set([...chosen.current, ...ids])];
    if (all.length > field.most) return onMistake(t("mistake.too_many", field));
    setText(rest);
    onValue(all.join(","));
    onMistake(rest && t("mistake.not_cnpj", { text: rest }));
  }

  /** Take the CNPJs that were typed, or else the fund that the words name. Enter takes the marked suggestion. */
  async function finish(byEnter) {
    const typed = input.current.value;
    const { ids, rest } = cnpjsIn(typed);
    if (ids.length) return add(ids, rest);
    if (!rest) return onMistake(null);
    const found = funds ?? (await search(rest, group).catch((failure) => onMistake(explanation(failure))));
    if (!found || input.current?.value !== typed) return;
    if (found.length === 1 || (byEnter && funds?.length)) return add([(found[active] ?? found[0]).id]);
    if (!found.length) onMistake(t("mistake.no_match", { text: rest }));
    else if (!byEnter) onMistake(t("mistake.several", { text: rest }));
  }

  function onKeyDown(event) {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (step && funds?.length) {
      event.preventDefault();
      setActive((active + step + funds.length) % funds.length);
    }
    if (event.key !== "Tab") setOpen(event.key !== "Escape");
    if (event.key === "Enter") finish(true);
  }

  function onInput({ target, inputType }) {
    setText(target.value);
    setActive(0);
    setOpen(true);
    if (!target.value || (inputType === "insertFromPaste" && cnpjsIn(target.value).ids.length)) finish(false);
  }

  function onBlur() {
    if (!input.current) return; // A focused input is also blurred when its page is left.
    setOpen(false);
    const finished = finish(false);
    if (text.trim() && !funds) holdClick(finished);
  }

  function remove(id) {
    onValue(chosen.current.filter((other) => other !== id).join(","));
    input.current.focus();
  }

  const listId = `${idOf(field)}-list`;
  const expanded = Boolean(open && text.trim() && funds?.length);
  const option = (fund, at) =>
    h(
      "li",
      { id: `${listId}-${at}`, role: "option", "aria-selected": at === active, onClick: () => add([fund.id]) },
      fund.short_name,
      h(
        "small",
        [groupName(fund.group), fund.cnpj, fund.manager, fund.status === "cancelled" && t("status.cancelled")]
          .filter(Boolean)
          .join(" · "),
      ),
    );
  const nothing = open && text.trim() && !expanded && !mistake && !cnpjsIn(text).ids.length;
  const progress = () => {
    if (problem) return explanation(problem);
    return funds ? t("mistake.no_match", { text }) : t("picker.searching");
  };
  return labelled(
    { wide: true, ...field },
    shownMistake,
    text.trim() && "unapplied",
    h(
      "div.picker",
      h("input", {
        ...described(field, shownMistake),
        ref: input,
        type: "text",
        role: "combobox",
        autocomplete: "off",
        placeholder: t("picker.placeholder"),
        "aria-autocomplete": "list",
        "aria-expanded": expanded,
        "aria-controls": listId,
        "aria-activedescendant": expanded ? `${listId}-${active}` : undefined,
        value: text,
        onInput,
        onKeyDown,
        onBlur,
        onFocus: () => setOpen(true),
      }),
      // Pressing on the list must not take the focus from the input, which would close the list.
      h(
        "ul.suggestions",
        {
          id: listId,
          role: "listbox",
          "aria-label": field.label,
          hidden: !expanded,
          onMouseDown: (event) => event.preventDefault(),
        },
        expanded && funds.map(option),
      ),
      nothing && h("p.suggestions", { role: "status" }, progress()),
    ),
    shownIds.length > 0 &&
      h(
        "ul.chips",
        shownIds.map((id) => chip(id, h(FundName, { id }), remove)),
      ),
  );
}
