// The parts that pages are made of. Nothing here parses HTML, so whatever the data says stays text.

import { address, request, storedKey } from "./api.js";
import * as format from "./format.js";
import { changed, href } from "./route.js";

/** h("a.button", {href}, "Text"). Attributes are optional; null and false are left out, among children too. */
export function h(selector, ...rest) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  element.classList.add(...classes);
  for (const [name, value] of Object.entries(rest[0]?.constructor === Object ? rest.shift() : {})) {
    if (name.startsWith("on")) element[name] = value;
    else if (name === "style") Object.assign(element.style, value);
    else if (value != null && value !== false) element.setAttribute(name, value);
  }
  return fill(element, rest);
}

export function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter((child) => child != null && child !== false));
  return element;
}

/** As `fill`, unless the text is the same: then scroll and selection stay, and a screen reader repeats nothing. */
export function refresh(element, ...children) {
  const next = h("div", children);
  if (next.textContent !== element.textContent) fill(element, [...next.childNodes]);
}

export const link = (text, path, query) => h("a", { href: href(path, query) }, text);
export const button = (text, path, query) => h("a.button", { href: href(path, query) }, text);
export const fundLink = (fund, query) => link(fund.name ?? fund.cnpj ?? fund.id, `funds/${fund.id}`, query);
export const fundCell = (fund, query) =>
  h("div.fund", fundLink(fund, query), h("small", fund.manager ?? "Manager unknown"));
export const versionLink = ({ version }) => h("span.nowrap", link(version, `models/${version}`));
export const badge = (text, tone = "plain") => h(`span.badge.${tone}`, text);
export const hindsight = () => badge("Hindsight", "note");
export const backfilled = () => badge("Backfilled", "note");
export const note = (...text) => h("p.muted", text);
export const empty = (title, ...text) => h("div.empty", h("h2", title), h("p", text));
export const list = (items) => h("ul", items.filter(Boolean).map((item) => h("li", item)));

/** A figure coloured by the sign that it is written with: none, if it rounds to zero. */
export const signed = (value, write = format.gain) =>
  h({ "−": "span.down", "+": "span.up" }[write(value)[0]] ?? "span", write(value));

export const card = (title, { about, aside }, ...body) =>
  h("section.card", h("header", h("div", h("h2", title), about && note(about)), aside), body);

/** Each pair is [name, value, remark]. As `facts` they are rows, as `figures` large tiles. */
const pairs = (kind) => (entries) =>
  h(`dl.${kind}`, entries.filter(Boolean).map(([name, value, remark]) =>
    h("div", h("dt", name), h("dd", value, remark && h("small", remark)))));
export const facts = pairs("facts");
export const figures = pairs("figures");

export const bar = (fraction, tone = "good") =>
  h("span.bar", { "aria-hidden": "true" }, h(`span.${tone}`, { style: { width: `${100 * fraction}%` } }));

export const gauge = (fraction, text, tone) => h("span.gauge", bar(fraction, tone), h("span", text));

/** Each column is [heading, cell of a row, class]. Cells are figures unless classed `text`; the first heads its row. */
export function table(label, rows, columns) {
  if (!rows.length) return note("None.");
  const cell = (tag, scope, place, content) => h(tag, { scope, class: place ? columns[place][2] : "text" }, content);
  const head = h("tr", columns.map(([heading], place) => cell("th", "col", place, heading)));
  const body = rows.map((row) =>
    h("tr", columns.map(([, read], place) => cell(place ? "td" : "th", place ? null : "row", place, read(row)))),
  );
  const whole = h("table", h("thead", head), h("tbody", body));
  return h("div.scroll", { role: "region", "aria-label": label, tabindex: 0 }, whole);
}

export function pager(page, size, offset = 0) {
  const [first, shown] = [Number(offset), page.items.length];
  const onclick = (event) => event.target.closest(".card").scrollIntoView();
  const turn = (text, to) => h("a.button", { href: changed({ offset: to || "" }), id: `page-${text}`, onclick }, text);
  if (!first && page.total <= size) return null;
  return h("div.pager",
    note(shown ? `${first + 1} to ${first + shown}` : "Past the end", ` of ${format.count(page.total)}`),
    first > 0 && turn("Previous", Math.max(first - size, 0)),
    first + size < page.total && turn("Next", first + size),
  );
}

export function csv(path, query) {
  const url = address(path, { ...query, format: "csv" });
  const download = `${path.replaceAll("/", "-")}.csv`;
  async function withKey(event) {
    if (!storedKey()) return;
    event.preventDefault(); // a plain link cannot send the key
    const file = await request(url).then((reply) => reply.blob(), (problem) => alert(problem.message));
    if (!file) return;
    const saved = h("a", { href: URL.createObjectURL(file), download });
    saved.click();
    setTimeout(() => URL.revokeObjectURL(saved.href), 60_000);
  }
  return h("a.button", { href: url, download, onclick: withKey }, "CSV");
}

/** Where a day's answer comes from, and every reason to doubt that it is today's. */
export const provenance = (answer, query, ...actions) =>
  h("div.provenance",
    h("p",
      h("strong", `As of ${format.day(answer.as_of)}`),
      answer.simulated && badge("Simulated", "simulated"),
      answer.stale && badge(query.as_of ? "Past date" : "Stale", "warn"),
      answer.backfilled && backfilled(),
      h("span.muted", "Model ", versionLink(answer.model)),
      answer.backfilled && h("small", "Backfilled: computed after the fact, from data dated up to that day."),
    ),
    h("div.actions", actions),
  );
