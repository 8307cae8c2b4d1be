// Makes Preact's elements. Their children are never parsed as HTML, so whatever the data says stays text.

import { createElement } from "./vendor/preact.js";

/** Make an element, as in h("a.button", {href}, "Text") or h(Component, props). The attributes are optional. */
export function h(kind, ...children) {
  const attributes = children[0]?.constructor === Object ? children.shift() : {};
  if (typeof kind !== "string") return createElement(kind, attributes, ...children);
  const [tag, ...classes] = kind.split(".");
  const names = [...classes, attributes.class].filter(Boolean).join(" ");
  return createElement(tag, { ...attributes, class: names || undefined }, ...children);
}
