// A page's choices are all in its address, #/view/subject?query, under the API's own parameter names.
// The one exception is `held`, the reader's own funds. The browser keeps those of each group, so that a link that is
// sent on does not tell.

import { address } from "./api.js";
import { storedHeld } from "./storage.js";
import { useLayoutEffect, useState } from "./vendor/hooks.js";

const PATHS_WITH_HELD = ["picks", "avoid", "portfolios"];

export function here() {
  const [, given, search] = location.hash.match(/^#?\/?([^?]*)\??(.*)$/);
  const path = given || "home";
  const [view, ...subject] = path.split("/");
  const parameters = new URLSearchParams(search);
  const held = storedHeld.read()?.[parameters.get("group") ?? "equity"];
  if (held && PATHS_WITH_HELD.includes(path) && !parameters.has("held")) parameters.set("held", held);
  const query = Object.fromEntries([...parameters.keys()].map((name) => [name, parameters.getAll(name).join(",")]));
  parameters.sort(); // The same choices make the same key, in whatever order they were made.
  return { path, view, subject: subject.join("/"), query, key: `${path}?${parameters}` };
}

export const href = (path, query) => `#/${address(path, { ...query, held: "" })}`;

/** Return the address of this page with some parameters changed, from the start of its list. */
export const changed = (changes) => href(here().path, { ...here().query, offset: "", ...changes });

export const only = (query, names) =>
  Object.fromEntries(Object.entries(query).filter(([name]) => names.includes(name)));

/** Return the values of a comma-separated parameter. */
export const listed = (value) =>
  (value ?? "")
    .split(",")
    .map((part) => part.trim())
    .filter(Boolean);

/** Change some parameters at once, so that the links on the page are right before a click that is under way ends. */
export function choose(changes) {
  if (Object.entries(changes).every(([name, value]) => (here().query[name] ?? "") === value)) return;
  if ("held" in changes) storedHeld.write({ ...storedHeld.read(), [here().query.group ?? "equity"]: changes.held });
  if (changed(changes) !== location.hash) history.pushState(null, "", changed(changes));
  dispatchEvent(new Event("choice"));
}

/** Follow the address. `onLeave` gets the key of the old place while its page is still on show. */
export function usePlace(onLeave) {
  const [place, setPlace] = useState(here);
  useLayoutEffect(() => {
    let { key } = place;
    function follow() {
      onLeave(key);
      key = here().key;
      setPlace(here());
    }
    addEventListener("hashchange", follow);
    addEventListener("choice", follow);
    storedHeld.watch(follow);
  }, []);
  return place;
}
