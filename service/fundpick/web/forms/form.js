// A form whose fields are the parameters of the page's address.

import { h } from "../html.js";
import { action, badge, fold } from "../parts.js";
import { choose, here } from "../route.js";
import { t } from "../texts.js";
import { useState } from "../vendor/hooks.js";
import { idOf, Menu, TextField, useDiscard } from "./fields.js";
import { FundPicker } from "./fund-picker.js";
import { IfSeveralRecipes } from "./models.js";

/** Keep the mistakes of a page's fields. `bind(field)` gives the props by which a field shows and reports its own. */
export function useMistakes() {
  const [byName, setByName] = useState({});
  useDiscard(() => setByName({}));
  const bind = (field) => ({
    field,
    mistake: byName[field.name]?.message,
    onMistake: (message) => setByName((known) => ({ ...known, [field.name]: message ? { field, message } : null })),
  });
  return { all: Object.values(byName).filter(Boolean), bind };
}

function showField(field) {
  const input = document.getElementById(idOf(field));
  input.closest("details")?.setAttribute("open", "");
  input.focus();
}

/** Stands in place of the figures while a field is wrong, since they would not match the form. */
export const mistakesNotice = (mistakes) =>
  h(
    "section.card.empty.failure",
    { role: "alert" },
    h("h2", t("form.mistakes")),
    mistakes.map(({ field, message }) => [
      h("p", h("strong", `${field.fullLabel ?? field.label}: `), message),
      action(t("form.correct"), () => showField(field)),
    ]),
  );

function clear() {
  choose(Object.fromEntries(Object.keys(here().query).map((name) => [name, ""])));
  dispatchEvent(new Event("hashchange")); // This makes the fields drop what is typed in them.
  document.querySelector("main").focus({ preventScroll: true });
}

/** `panels` are folded groups of further fields, each {id, title, fields}. A badge counts those that are set. */
export function Form({ fields = [], panels = [], query, mistakes }) {
  function control(field) {
    const usual = field.options ? Menu : TextField;
    const onValue = (value) => choose({ [field.name]: value, ...field.implies?.(value, query) });
    return h(field.control ?? (field.most ? FundPicker : usual), {
      key: field.name,
      value: query[field.name],
      query,
      bind: mistakes.bind,
      onValue,
      ...mistakes.bind(field),
    });
  }
  function panel({ id, title, fields: inside }) {
    const used = inside.filter((field) => query[field.name]).length;
    const wrong = inside.some((field) => mistakes.bind(field).mistake);
    const marks = [used > 0 && badge(used, "good"), wrong && badge(t("form.wrong"), "bad")];
    const folded = fold({ id, title: [title, marks] }, h("div.fields", inside.map(control)));
    const isOnlyRecipe = inside.every((field) => field.name === "recipe");
    return isOnlyRecipe ? h(IfSeveralRecipes, { chosen: query.recipe, group: query.group }, folded) : folded;
  }
  const changed = mistakes.all.length > 0 || Object.keys(query).length > 0;
  return h(
    "form.controls",
    { "aria-label": t("form.label"), onSubmit: (event) => event.preventDefault() },
    fields.length > 0 && h("div.fields", fields.map(control)),
    panels.map(panel),
    changed && h("button.reset", { type: "button", onClick: clear }, t("form.reset")),
  );
}
