// Forms whose fields are the address's parameters. A field is {name, label}, with `options` or an input's attributes.

import { h } from "./dom.js";
import { changed, here, href } from "./route.js";
import { AUDIENCES, CRITERIA } from "./words.js";

/** The first option is what the API does when the parameter is left out. */
export const choice = (name, label, options) => ({ name, label, options: Object.entries(options) });
export const amount = (name, label, placeholder) => ({ name, label, placeholder, type: "number", min: 0 });

export const MODEL = [
  choice("horizon", "Horizon", { "3m": "3 months", "1m": "1 month" }),
  choice("recipe", "Recipe", { peer: "Peer ranking", paper: "As in the paper" }),
];
export const AS_OF = { name: "as_of", label: "As of", type: "date", min: "2000-01-01" };
export const ORDER = [
  choice("criterion", "Criterion", { "": "Recipe's own", ...CRITERIA }),
  choice("diversify", "Diversify", { "": "Recipe's own", true: "Yes", false: "No" }),
];
export const COUNT = { ...amount("n", "Funds to pick", 6), min: 1, max: 20 };
export const FILTERS = [
  choice("audience", "Open to", { "": "Any audience", ...AUDIENCES }),
  { ...amount("max_minimum_investment", "Minimum investment up to (R$)", "Any"), step: "any" },
  amount("max_days_to_redeem", "Days to redeem, at most", "Any"),
  { ...amount("min_net_assets", "Net assets from (R$)", "Any"), step: "any" },
  { name: "category", label: "ANBIMA categories", placeholder: "small caps, dividendos" },
  { name: "exclude_managers", label: "Managers to leave out", placeholder: "Names or CNPJs" },
  { name: "exclude_funds", label: "Funds to leave out", placeholder: "CNPJs" },
  choice("include_unknown", "A fund with unknown terms", { false: "Leave it out", true: "Keep it" }),
];
export const names = (...fields) => fields.flat().map((field) => field.name);
export const SELECTION = names(MODEL, ORDER, COUNT, FILTERS);

export function field({ label, options, ...attributes }, value) {
  const id = `field-${attributes.name}`;
  const stranger = options && value && !options.some(([option]) => option === value) ? [[value, value]] : [];
  const input = options
    ? h("select", { id, ...attributes },
        [...options, ...stranger].map(([key, text]) => h("option", { value: key, selected: key === value }, text)))
    : h("input", { id, value, autocomplete: "off", ...attributes });
  return h(`div.field.${attributes.type ?? "short"}`, h("label", { for: id }, label), input);
}

/** `more` is folded away under `title` unless the address sets one of them. */
export function controls(fields, more = [], title = "Filters") {
  const { path, query } = here();
  const fieldsOf = (some) => h("div.fields", some.map((each) => field(each, query[each.name])));
  const used = h("span.badge.good");
  const reset = h("a.reset", { href: href(path) }, "Reset");
  const form = h("form.controls", { "aria-label": "Options", onchange: apply, onsubmit: apply },
    fieldsOf(fields),
    more.length > 0 &&
      h("details", { open: names(more).some((name) => query[name]) }, h("summary", title, used), fieldsOf(more)),
    reset,
    h("button", { hidden: true }), // so that Enter submits
  );

  /** Null for a field at its default. */
  function value({ name, options }) {
    const given = form.elements[name].value.trim();
    return given === (options?.[0][0] ?? "") ? null : given;
  }

  function apply(event) {
    event.preventDefault();
    if (!form.checkValidity()) return;
    location.hash = changed(Object.fromEntries([...fields, ...more].map((each) => [each.name, value(each)])));
    form.dataset.shows = location.hash; // the router then keeps this form, and with it the caret
    summarise();
  }

  function summarise() {
    used.textContent = more.filter(value).length || "";
    reset.hidden = !Object.keys(here().query).length;
  }

  summarise();
  return form;
}

export const tabs = (label, entries) =>
  h("nav.tabs", { "aria-label": label },
    entries.map(([text, to, current]) =>
      h("a", { href: to, id: `tab-${text.replaceAll(" ", "-")}`, "aria-current": current && "true" }, text)),
  );
