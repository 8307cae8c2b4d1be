// All of a page's state is in its address: #/view/subject?query, with the API's own parameter names.

import { address } from "./api.js";

export function here() {
  const [, path, search] = location.hash.match(/^#?\/?([^?]*)\??(.*)$/);
  const [view, ...subject] = path.split("/");
  const given = new URLSearchParams(search);
  const query = Object.fromEntries([...given.keys()].map((name) => [name, given.getAll(name).join(",")]));
  return { path, view: view || "picks", subject: subject.join("/"), query };
}

export const href = (path, query) => `#/${address(path, query)}`;

/** This page with some parameters changed, from the start of its list. */
export const changed = (changes) => href(here().path || "picks", { ...here().query, offset: "", ...changes });

export const only = (query, names) =>
  Object.fromEntries(Object.entries(query).filter(([name]) => names.includes(name)));

/** A comma-separated parameter's values. */
export const listed = (value) => value?.split(",").map((part) => part.trim()).filter(Boolean) ?? [];
