// Text fields and menus. Each takes `field`, its `value` for the API, `onValue` and `onMistake`.
// A field is {name, label}, with either `options` or a `kind` from typed.js.

import { h } from "../html.js";
import { useSteady } from "../press.js";
import { useEffect, useState } from "../vendor/hooks.js";
import { Mistake } from "./typed.js";

export const idOf = (field) => `field-${field.name}`;

/** Drop what was typed and not applied when the reader follows a link, goes back or clears the form. */
export function useDiscard(discard) {
  useEffect(() => {
    addEventListener("hashchange", discard);
    return () => removeEventListener("hashchange", discard);
  }, []);
}

/** Return the attributes that tie an input to its label and to the text under it. */
export const described = (field, mistake) => ({
  id: idOf(field),
  "aria-invalid": Boolean(mistake),
  "aria-describedby": mistake || field.hint ? `${idOf(field)}-remark` : undefined,
});

export const labelled = (field, mistake, state, ...control) =>
  h(
    "div.field",
    { class: [field.wide && "wide", state].filter(Boolean).join(" ") },
    h("label", { for: idOf(field) }, field.label),
    control,
    (mistake || field.hint) &&
      h(mistake ? "small.down" : "small", { id: `${idOf(field)}-remark` }, mistake || field.hint),
  );

/** What is typed takes effect on Enter, or on leaving the field. Until then nothing overwrites it. */
export function TextField({ field, value = "", mistake, onValue, onMistake }) {
  const { read, show, isComplete, ...attributes } = field.kind;
  const [draft, setDraft] = useState(null);
  const shown = value === "" ? "" : show(value);
  const shownMistake = useSteady(mistake);
  useDiscard(() => setDraft(null));
  useEffect(() => () => onMistake(null), []); // A field that leaves the page could never be corrected.

  function apply(text) {
    try {
      onValue(text.trim() && read(text.trim()));
      onMistake(null);
      return true;
    } catch (error) {
      if (!(error instanceof Mistake)) throw error;
      onMistake(error.message);
      return false;
    }
  }

  function finish(event) {
    if (draft && apply(event.target.value)) setDraft(null);
  }

  function onInput({ target: { value: text } }) {
    setDraft({ text, applied: Boolean(isComplete?.(text.trim())) && apply(text) });
  }

  const waiting = draft && !draft.applied && draft.text !== shown;
  return labelled(
    field,
    shownMistake,
    waiting && "unapplied",
    h("input", {
      ...described(field, shownMistake),
      placeholder: field.placeholder,
      ...attributes,
      type: "text",
      autocomplete: "off",
      enterkeyhint: "done",
      value: draft?.text ?? shown,
      onInput,
      onBlur: finish,
      onFocus: (event) => isComplete && event.target.select(),
      onClick: (event) => draft?.applied && event.target.select(), // The next date replaces the one just typed.
      onKeyDown: (event) => event.key === "Enter" && finish(event),
    }),
  );
}

/** The first option is what the API does when the parameter is left out. */
export function Menu({ field, value, onValue }) {
  const usual = field.options[0][0];
  const options =
    value && !field.options.some(([key]) => key === value) ? [...field.options, [value, value]] : field.options;
  const onChange = ({ target }) => onValue(target.value === usual ? "" : target.value);
  return labelled(
    field,
    null,
    null,
    h(
      "select",
      { ...described(field), value: value || usual, onChange },
      options.map(([key, text]) => h("option", { value: key }, text)),
    ),
  );
}
