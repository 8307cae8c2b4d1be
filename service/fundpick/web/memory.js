// Lets a reader come back to a page as they left it: with its choices, its scroll position and its focus.

import { MOST_COMPARED } from "./api.js";
import { href, listed } from "./route.js";
import { storedChoices } from "./storage.js";

const choices = storedChoices.read() ?? { byPath: {}, shared: {}, lastPath: {} };
const positions = new Map();

/** Note a page's choices. Those that `shares` names also hold for the other views that name them. */
export function rememberChoices({ path, view, query }, shares = []) {
  choices.byPath[path] = { ...query, held: "" };
  choices.lastPath[view] = path;
  for (const name of shares) choices.shared[name] = query[name] ?? "";
  storedChoices.write(choices);
}

export const lastPath = (view) => choices.lastPath[view] ?? view;

/** Return the reader's last choices of these shared parameters, on whichever page they were made. */
export const shared = (names) => Object.fromEntries(names.map((name) => [name, choices.shared[name]]));

/** Return the address of a page with the choices that the reader last made for it, and any changes to them. */
export const asLeft = (path, shares = [], changes = {}) =>
  href(path, { ...choices.byPath[path], ...shared(shares), ...changes });

const focusable = () => [...document.querySelectorAll("main :is(a, button, input, select, summary, textarea)")];
const nameOf = (element) => element.id || element.getAttribute("href") || element.textContent;
const named = (name) => focusable().filter((element) => nameOf(element) === name);

export function rememberPosition(key) {
  const name = nameOf(document.activeElement);
  positions.set(key, { top: scrollY, name, index: named(name).indexOf(document.activeElement) });
}

/** Scroll and focus as the reader left the place with this key, or go to the top of a page that is new to them. */
export function restorePosition(key) {
  const { top = 0, name, index } = positions.get(key) ?? {};
  (named(name)[index] ?? document.querySelector("main")).focus({ preventScroll: true });
  scrollTo(0, top);
}

/** Return the address of the last comparison with this fund added. The oldest funds make room for it. */
export function compareWith(id) {
  const last = choices.byPath.compare ?? {};
  return href("compare", { ...last, funds: [...new Set([...listed(last.funds), id])].slice(-MOST_COMPARED).join(",") });
}
