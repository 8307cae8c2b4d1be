// The card of the statements that were read: what each gave, what is left out, and the ways to add another.

import * as format from "../format.js";
import { knownName } from "../forms/fund-picker.js";
import { h } from "../html.js";
import { action, badge, card, fold, note, quiet, sentences } from "../parts.js";
import { table } from "../table.js";
import { counted, said, t } from "../texts.js";
import { useLayoutEffect, useRef, useState } from "../vendor/hooks.js";
import { named } from "../words.js";
import { Columns, columnsInWords } from "./columns.js";
import { useIntake } from "./intake.js";
import { clientNames, countRepeats, everyRow, isEmpty, NOTHING } from "./kept.js";
import { LeftOut } from "./left-out.js";

const MAX_UNFOLDED = 3;
const MAX_ROWS_SHOWN = 100;

let handedOver = null;

/** Go to another page, whose card takes these statements as if they had been dropped on it. */
export function handOver(statements, address) {
  handedOver = statements;
  location.hash = address;
}

function contents(statement) {
  const clients = clientNames(everyRow(statement));
  const whose = clients.length > 1 ? counted("count.clients", clients.length) : clients[0];
  return [whose, counted("count.holdings", statement.holdings.length)].filter(Boolean).join(" · ");
}

function rowsRead({ name, holdings }) {
  const column = (role, write) =>
    holdings.some((row) => row[role] != null) && [named("role", role), (row) => write(row[role])];
  return [
    table(name, holdings.slice(0, MAX_ROWS_SHOWN), [
      [t("word.fund"), (row) => h("div.fund", knownName(row.fund), h("small", format.cnpj(row.fund)))],
      column("line", format.text),
      column("client", format.text),
      column("value", format.money),
      column("valued_on", format.day),
      column("amount", format.money),
      column("bought", format.day),
      column("units", format.number),
    ]),
    holdings.length > MAX_ROWS_SHOWN && note(t("statement.first_rows", { count: MAX_ROWS_SHOWN })),
  ];
}

function statementEntry(statement, repeats, change) {
  const replace = (others, notice) =>
    change(
      ({ statements }) => ({ statements: statements.flatMap((each) => (each.key === statement.key ? others : each)) }),
      notice,
    );
  const remarks = sentences(
    statement.totals_checked > 0 && t("statement.totals_agree"),
    ...statement.messages.map(said),
  );
  return h(
    "li",
    { key: statement.key },
    h(
      "p",
      h("span", h("b", statement.name), ` · ${contents(statement)}`),
      quiet(t("word.remove"), () => replace([], t("statement.removed", statement))),
    ),
    repeats > 0 && h("p.callout.warn", counted("statement.repeats", repeats)),
    h("small", sentences(`${t("columns.read")} ${columnsInWords(statement)}.`, remarks)),
    fold({ id: `columns of ${statement.key}`, title: t("columns.check") }, () =>
      h("div.stack", h(Columns, { statement, onRead: (read) => replace([read]) }), rowsRead(statement)),
    ),
  );
}

function statementList({ kept: { statements }, change }, owned) {
  const repeats = countRepeats(owned(statements));
  const draw = () =>
    h(
      "ul.statements",
      statements.map((statement, at) => statementEntry(statement, repeats[at], change)),
    );
  if (statements.length <= MAX_UNFOLDED) return statements.length > 0 && draw();
  const title = [
    t("statement.files", { count: statements.length }),
    repeats.some(Boolean) && badge(t("statement.has_repeats"), "warn"),
  ];
  return fold({ id: "statements", title }, draw);
}

/** Statements are never merged unasked: the new one may be another client's, or a later copy of the same. */
function question(waiting, kept, owned, answer) {
  const typed = { holdings: kept.typed, left_out: [] };
  const repeats = countRepeats([typed, ...owned([...kept.statements, ...waiting])])
    .slice(-waiting.length)
    .reduce((sum, count) => sum + count, 0);
  const name =
    waiting.length > 1
      ? t("statement.files", { count: waiting.length })
      : `${waiting[0].name} (${contents(waiting[0])})`;
  return h(
    repeats ? "div.callout.warn" : "div.callout.note",
    h(
      "p",
      h("strong", t("statement.add_or_replace", { name })),
      " ",
      repeats > 0 && counted("statement.repeats", repeats),
    ),
    h(
      "div.actions",
      action(t("statement.replace"), () => answer("replace")),
      action(t("statement.add"), () => answer("add")),
      action(t("word.cancel"), () => answer("cancel")),
    ),
  );
}

/**
 * `store` is from useKept. `divert(statements)` may take new statements elsewhere, and then returns true.
 * `owned(statements)` gives rows their clients, so that two clients with one fund are no repeat.
 * `extras` are further ways to add something, and the children are shown under the statements.
 */
export function StatementsCard({ store, title, about, aside, children, ...page }) {
  const { prompt, example, divert, extras, owned = (statements) => statements } = page;
  const { kept, change } = store;
  const [waiting, setWaiting] = useState(null);
  const news = useRef();

  function take(statements, how) {
    setWaiting(null);
    if (how === "cancel") return news.current.focus();
    const update = (before) =>
      how === "add" ? { statements: [...before.statements, ...statements] } : { ...NOTHING, statements };
    change(update, isEmpty(kept) ? null : t(`statement.done.${how}`));
    news.current.focus({ preventScroll: true }); // The control that was used is about to be folded away.
  }

  function onRead(statements) {
    if (divert?.(statements)) return;
    const isOnlyExample = !kept.typed.length && kept.statements.every((statement) => statement.isExample);
    if (isOnlyExample) take(statements, "replace");
    else setWaiting(statements);
  }

  const intake = useIntake({ prompt, example, onRead });
  useLayoutEffect(() => {
    if (handedOver) onRead(handedOver);
    handedOver = null;
  }, []);
  useLayoutEffect(() => {
    if (waiting || store.notice) news.current.focus();
  }, [waiting, store.notice, store.notice && kept]);

  function undo() {
    store.undo();
    news.current.focus();
  }

  const adding = h("div.stack", intake.controls, extras);
  const [first] = kept.statements;
  return card(
    title,
    { about, aside },
    h(
      "div.news",
      { ref: news, tabindex: -1, role: "status" },
      waiting && question(waiting, kept, owned, (how) => take(waiting, how)),
      !waiting && store.notice && h("p.muted", store.notice, " ", quiet(t("holdings.undo"), undo)),
    ),
    store.isUnsaved && h("p.callout.warn", t("holdings.not_kept")),
    statementList(store, owned),
    h(LeftOut, { store }),
    children,
    first
      ? fold({ id: `add to ${kept.statements.map(({ key }) => key)}`, title: t("statement.add_more") }, adding)
      : adding,
    intake.report,
  );
}
