// Tables, which scroll inside their card while their first column stays in view.

import * as format from "./format.js";
import { h } from "./html.js";
import { none, note } from "./parts.js";
import { changed } from "./route.js";
import { t } from "./texts.js";

/** Each column is [heading, cell of a row, class]. Cells hold figures unless they are classed `text` or `prose`. */
export function table(label, rows, everyColumn) {
  if (!rows.length) return none();
  const columns = everyColumn.filter(Boolean);
  const cell = (tag, scope, at, content) =>
    h(tag, { ...(scope && { scope }), class: at ? columns[at][2] : "text" }, content);
  const head = h(
    "tr",
    columns.map(([heading], at) => cell("th", "col", at, heading)),
  );
  const body = rows.map((row) =>
    h(
      "tr",
      columns.map(([, read], at) => (at ? cell("td", null, at, read(row)) : cell("th", "row", at, read(row)))),
    ),
  );
  return h(
    "div.scroll",
    { role: "group", "aria-label": label, tabindex: 0 },
    h("table", h("thead", head), h("tbody", body)),
  );
}

export function pager(page, size, offset = 0) {
  const [first, shown] = [Number(offset), page.items.length];
  if (!first && page.total <= size) return null;
  const onClick = (event) => event.target.closest(".card").scrollIntoView();
  const turn = (text, to) => h("a.button", { href: changed({ offset: to || "" }), onClick }, text);
  const span = { first: format.count(first + 1), last: format.count(first + shown), total: page.total };
  return h(
    "div.pager",
    note(shown ? t("pager.span", span) : t("pager.past_end")),
    first > 0 && turn(t("pager.previous"), Math.max(first - size, 0)),
    first + size < page.total && turn(t("pager.next"), first + size),
  );
}
