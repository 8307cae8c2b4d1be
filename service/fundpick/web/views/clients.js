// Clients: an adviser's book, and whom to call first.

import { post } from "../api.js";
import { Action, printPosted, savePosted } from "../download.js";
import * as format from "../format.js";
import { learnNames } from "../forms/fund-picker.js";
import { BUYER } from "../forms/options.js";
import { groupName } from "../groups.js";
import { h } from "../html.js";
import { action, card, fundCell, note } from "../parts.js";
import { here } from "../route.js";
import { bookOf, byClient, ownedStatements } from "../statements/book.js";
import { StatementsCard } from "../statements/card.js";
import { exampleTable } from "../statements/example.js";
import { isEmpty, useKept } from "../statements/kept.js";
import { storedBook } from "../storage.js";
import { table } from "../table.js";
import { said, t, text } from "../texts.js";
import { useMemo } from "../vendor/hooks.js";
import { CallList } from "./call-list.js";
import { bodyOf, valuedOn } from "./review.js";
import { savingCard } from "./saving.js";

const MAX_FUNDS_SHOWN = 15;
const FOOTNOTES = ["review.stale", "review.not_advice", "book.saving"];

export { reviewForm as form } from "./review.js";
export const shares = BUYER;
export const heading = () => [t("menu.clients"), t("clients.about")];

/** Reloading drops what the page holds in memory too: the files, the answers and the search. */
function forget() {
  storedBook.write(null);
  location.reload();
}

export function useInput() {
  const store = useKept(storedBook);
  const { kept } = store;
  const element = h(StatementsCard, {
    store,
    title: t("clients.title"),
    about: t("clients.private"),
    aside: (!isEmpty(kept) || store.notice) && action(t("clients.forget"), forget),
    prompt: t("clients.drop"),
    example: () => exampleTable([1, 2, 3].map((number) => t("clients.example", { number }))),
    owned: ownedStatements,
  });
  return { element, value: useMemo(() => bookOf(kept), [kept]), isBlank: isEmpty(kept) };
}

export async function load({ query }, rows) {
  const book = await post("books", {}, bodyOf(query, rows));
  learnNames(book.funds.map(({ fund }) => fund));
  return { book, clients: byClient(rows) };
}

function placeOf({ code }) {
  if (code.startsWith("twins.record.")) return "records";
  return FOOTNOTES.includes(code) ? "footnotes" : "remarks";
}

function openingCard(book, records, remarks) {
  const savers = book.clients.filter((client) => client.yearly_saving > 0).length;
  const isCash = ({ code }) => code === "twins.record.cash"; // Most savings come from cash funds.
  return savingCard({
    saving: book.yearly_saving,
    sentence: savers ? t("saving.for_clients", { savers, clients: book.clients.length }) : t("saving.none"),
    records: records.toSorted((one, other) => isCash(other) - isCash(one)),
    remarks: [...(book.left_out_value > 0 ? [t("clients.not_counted", book)] : []), ...remarks.map(said)],
  });
}

export function draw(answer, { query }, rows) {
  if (!answer) return null;
  const { book, clients } = answer;
  const { footnotes = [], records = [], remarks = [] } = Object.groupBy(book.messages, placeOf);
  const asking = (label, send, as, kind) =>
    h(Action, { label, kind, run: () => send("books", as, bodyOf(here().query, rows)) });
  return [
    openingCard(book, records, remarks),
    valuedOn(
      book,
      query,
      asking(t("clients.print_all"), printPosted, "handouts", "button primary"),
      asking(t("clients.print_list"), printPosted, "html"),
      asking("CSV", savePosted, "csv"),
      asking("ZIP", savePosted, "zip"),
    ),
    h(CallList, { calls: book.clients, clients }),
    fundsCard(book),
    note(footnotes.map(said).join(" ")),
  ];
}

function fundsCard({ funds }) {
  const title = text("book.funds");
  const name = ({ fund, warnings }) => [fundCell(fund), warnings.map((warning) => h("small.caution", said(warning)))];
  return card(
    title,
    {
      about: funds.length > MAX_FUNDS_SHOWN && t("clients.first_funds", { shown: MAX_FUNDS_SHOWN, all: funds.length }),
    },
    table(title, funds.slice(0, MAX_FUNDS_SHOWN), [
      [t("word.fund"), name],
      [t("menu.clients"), (row) => format.count(row.clients)],
      [text("handout.value"), (row) => format.roundMoney(row.value)],
      [t("field.group"), (row) => groupName(row.group), "text"],
    ]),
  );
}
