// The call list. It is sorted and searched here, so that no client's name reaches the address or the service's log.

import { Action } from "../download.js";
import * as format from "../format.js";
import { h } from "../html.js";
import { locale } from "../language.js";
import { action, badge, card, link, note, quiet } from "../parts.js";
import { here } from "../route.js";
import { clientKey } from "../statements/book.js";
import { table } from "../table.js";
import { said, t, text } from "../texts.js";
import { useMemo, useState } from "../vendor/hooks.js";
import { printHandout } from "./review.js";

const PAGE = 50;
const byName = new Intl.Collator(locale, { numeric: true }).compare;
const largest = (read) => (one, other) => read(other) - read(one);

/** Each column's first order is the one in which an adviser would call. */
const ORDERS = {
  client: (one, other) => byName(one.name, other.name),
  saving: largest((call) => call.yearly_saving),
  value: largest((call) => call.value),
  switches: largest((call) => call.switches),
  alerts: largest((call) => call.alerts.length),
};

/** The list is found as it was left by a reader who comes back from a client. */
let lastChoices = { sort: "saving", isReversed: false, search: "", shown: PAGE };

const plain = (words) => words.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase();

export const clientName = ({ client, account }) =>
  [...new Set([client || text("book.nameless"), account])].filter(Boolean).join(" · ");

/** A phone has room only for their number. The client's own page has them all. */
function alertsCell({ alerts }) {
  const [first, ...others] = alerts;
  if (!first) return null;
  return [
    badge(format.count(alerts.length), "warn"),
    h("small.caution", first.fund && `${first.fund.short_name}: `, said(first)),
    others.length > 0 && h("small", t("clients.more_alerts", { count: others.length })),
  ];
}

/** `clients` is from byClient. */
export function CallList({ calls, clients }) {
  const [choices, setChoices] = useState(lastChoices);
  const { sort, isReversed, search, shown } = choices;
  function choose(changes) {
    lastChoices = { ...choices, shown: PAGE, ...changes };
    setChoices(lastChoices);
  }

  const all = useMemo(
    () => calls.map((call) => ({ ...call, ...clients.get(clientKey(call)), name: clientName(call) })),
    [calls],
  );
  const words = plain(search).split(/\s+/);
  const found = all
    .filter((call) => words.every((word) => plain(call.name).includes(word)))
    .sort((one, other) => ORDERS[sort](one, other) * (isReversed ? -1 : 1));

  function heading(key, name) {
    const arrow = isReversed === (key === "client") ? "\u00a0↓" : "\u00a0↑";
    const onClick = () => choose({ sort: key, isReversed: key === sort && !isReversed });
    return quiet([name, key === sort && arrow], onClick, { id: `sort-${key}` });
  }
  const saving = ({ yearly_saving }) => h(yearly_saving > 0 ? "b.up" : "span.muted", format.roundMoney(yearly_saving));
  const print = ({ number, name, rows }) =>
    h(Action, {
      key: number,
      label: [t("clients.print"), h("span.unseen", ` ${name}`)],
      kind: "quiet",
      run: () => printHandout(rows),
    });
  const title = text("book.title");
  return card(
    title,
    {},
    h(
      "div.fields",
      h(
        "div.field.wide",
        h("label", { for: "client-search" }, t("clients.search")),
        h("input", {
          id: "client-search",
          type: "search",
          autocomplete: "off",
          value: search,
          onInput: ({ target }) => choose({ search: target.value }),
        }),
      ),
    ),
    found.length > 0 &&
      h(
        "div.calls",
        table(title, found.slice(0, shown), [
          [
            heading("client", text("book.client")),
            (call) => h("div.fund", link(call.name, `clients/${call.number}`, here().query)),
          ],
          [heading("saving", text("book.yearly_saving")), saving],
          [heading("value", text("handout.value")), (call) => format.roundMoney(call.value)],
          [heading("switches", text("book.switches")), (call) => format.count(call.switches)],
          [heading("alerts", t("clients.alerts")), alertsCell, "prose"],
          [t("clients.handout"), print],
        ]),
      ),
    h(
      "div.pager",
      h("div", { role: "status" }, note(t("clients.shown", { shown: Math.min(shown, found.length), all: all.length }))),
      shown < found.length &&
        action(t("word.show_all", { count: found.length }), () => choose({ shown: found.length })),
    ),
  );
}
