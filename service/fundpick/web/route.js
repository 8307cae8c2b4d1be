// A page's choices are all in its address, #/view/subject?query, under the API's own parameter names.

import { address } from "./api.js";
import { useLayoutEffect, useState } from "./vendor/hooks.js";

export function here() {
  const [, given, search] = location.hash.match(/^#?\/?([^?]*)\??(.*)$/);
  const path = given || "picks";
  const [view, ...subject] = path.split("/");
  const parameters = new URLSearchParams(search);
  const query = Object.fromEntries([...parameters.keys()].map((name) => [name, parameters.getAll(name).join(",")]));
  parameters.sort(); // The same choices make the same key, in whatever order they were made.
  return { path, view, subject: subject.join("/"), query, key: `${path}?${parameters}` };
}

export const href = (path, query) => `#/${address(path, query)}`;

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
  history.pushState(null, "", changed(changes));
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
  }, []);
  return place;
}
