// The small parts that pages are made of.

import * as format from "./format.js";
import { h } from "./html.js";
import { href } from "./route.js";
import { t } from "./texts.js";
import { useReducer } from "./vendor/hooks.js";

export const link = (text, path, query) => h("a", { href: href(path, query) }, text);
export const button = (text, path, query) => h("a.button", { href: href(path, query) }, text);
export const action = (text, onClick, attributes) =>
  h("button.button", { type: "button", onClick, ...attributes }, text);
export const fundLink = (fund, query) => link(fund.short_name ?? format.cnpj(fund.id), `funds/${fund.id}`, query);
export const fundCell = (fund, query) =>
  h("div.fund", fundLink(fund, query), h("small", fund.manager ?? t("fund.no_manager")));
export const versionLink = ({ version }) => h("span.nowrap", link(version, `models/${version}`));
export const badge = (text, tone = "plain") => h(`span.badge.${tone}`, text);
export const hindsight = () => badge(t("badge.hindsight"), "note");
export const backfilled = () => badge(t("badge.backfilled"), "note");
export const simulatedBadge = (answer) => answer.simulated && badge(t("badge.simulated"), "simulated");
export const shelfBadge = ({ shelf }) => shelf && badge(t("badge.shelf", { shelf }), "note");
export const quiet = (text, onClick, attributes) => h("button.quiet", { type: "button", onClick, ...attributes }, text);
export const note = (...text) => h("p.muted", text);
export const none = () => note(t("word.none"));
export const empty = (title, ...text) => h("div.empty", h("h2", title), h("p", text));
export const list = (items) =>
  h(
    "ul",
    items.filter(Boolean).map((item) => h("li", item)),
  );
export const sentences = (...texts) => texts.filter(Boolean).join(" ");

/** Show a figure in the colour of the sign that it is written with. One that rounds to zero has no colour. */
export const signed = (value, write = format.gain) =>
  h({ "−": "span.down", "+": "span.up" }[write(value)[0]] ?? "span", write(value));

export const card = (title, { about, aside }, ...body) =>
  h("section.card", h("header", h("div", h("h2", title), about && note(about)), aside), body);

/** Each entry is [name, value, remark]. `facts` shows them as rows, and `figures` as large tiles. */
const pairs = (kind) => (entries) =>
  h(
    `dl.${kind}`,
    entries
      .filter(Boolean)
      .map(([name, value, remark]) => h("div", h("dt", name), h("dd", value, remark && h("small", remark)))),
  );
export const facts = pairs("facts");
export const figures = pairs("figures");

export const bar = (fraction, tone = "good") =>
  h("span.bar", { "aria-hidden": "true" }, h(`span.${tone}`, { style: { width: `${100 * fraction}%` } }));

export const gauge = (fraction, text, tone) => h("span.gauge", bar(fraction, tone), h("span", text));

/** Each entry is [text, address, whether it is the current one]. */
export const tabs = (label, entries) =>
  h(
    "nav.tabs",
    { "aria-label": label },
    entries.map(([text, to, current]) => h("a", { href: to, "aria-current": current ? "true" : undefined }, text)),
  );

const unfolded = new Map();

function Fold({ id, title, open, body }) {
  const [, redraw] = useReducer((count) => count + 1, 0);
  if (open && !unfolded.has(id)) unfolded.set(id, true);
  const isOpen = unfolded.get(id);
  function onToggle(event) {
    unfolded.set(id, event.target.open);
    redraw();
  }
  const drawn = body.map((part) => (typeof part === "function" ? isOpen && part() : part));
  return h("details", { open: isOpen, onToggle }, h("summary", title), drawn);
}

/**
 * A panel that stays as the reader left it, folded or not. `open` is how it starts.
 * A large body can be given as a function, which is called only while the panel is open.
 */
export const fold = ({ id, title, open = false }, ...body) => h(Fold, { key: id, id, title, open, body });

/** A chosen thing in a list of chips. Pressing it calls `remove` with its key. */
export const chip = (key, content, remove) =>
  h(
    "li",
    { key },
    h(
      "button.chip",
      { type: "button", onClick: () => remove(key) },
      h("span.unseen", `${t("word.remove")} `),
      content,
      h("span", { "aria-hidden": "true" }, "×"),
    ),
  );
