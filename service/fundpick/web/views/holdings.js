// My portfolio: the reader's statements, and the review of them.

import { TextField } from "../forms/fields.js";
import { BUYER, field } from "../forms/options.js";
import { WORDS } from "../forms/typed.js";
import { h } from "../html.js";
import { asLeft } from "../memory.js";
import { action, empty } from "../parts.js";
import { handOver, StatementsCard } from "../statements/card.js";
import { exampleTable } from "../statements/example.js";
import { clientNames, everyRow, isEmpty, NOTHING, rowsOf, useKept } from "../statements/kept.js";
import { fundAdder, typedHoldings, typedRows } from "../statements/typed.js";
import { storedHoldings } from "../storage.js";
import { t } from "../texts.js";
import { useMemo } from "../vendor/hooks.js";
import { drawReview, loadReview } from "./review.js";

const CLIENT = field("client", { kind: WORDS });

export { reviewForm as form } from "./review.js";
export const shares = BUYER;
export const heading = () => [t("menu.holdings"), t("holdings.about")];

/** Return all the rows under one name, whatever their accounts, or null while a typed purchase is incomplete. */
function portfolioOf(kept) {
  const [rows, typed] = [rowsOf(kept), typedHoldings(kept)];
  const client = kept.client || clientNames(everyRow(rows))[0];
  const own = (row) => ({ ...row, client, account: undefined });
  return typed && { holdings: [...rows.holdings, ...typed].map(own), left_out: rows.left_out.map(own) };
}

function divertBook(statements) {
  const isBook = clientNames(statements.flatMap(everyRow)).length > 1;
  if (isBook) handOver(statements, asLeft("clients", BUYER));
  return isBook;
}

export function useInput(mistakes) {
  const store = useKept(storedHoldings);
  const { kept, change } = store;
  const owners = clientNames(kept.statements.flatMap(everyRow));
  const name = h(TextField, {
    value: kept.client,
    onValue: (client) => change(() => ({ client })),
    ...mistakes.bind({ ...CLIENT, placeholder: owners[0] }),
  });
  const element = h(
    StatementsCard,
    {
      store,
      title: t("holdings.title"),
      about: t("holdings.private"),
      aside: !isEmpty(kept) && action(t("holdings.clear"), () => change(() => NOTHING, t("holdings.cleared"))),
      prompt: t("holdings.drop"),
      example: exampleTable,
      divert: divertBook,
      extras: h("div.fields", fundAdder(store, mistakes), !isEmpty(kept) && name),
    },
    owners.length > 1 && h("p.callout.warn", t("holdings.several_owners", { names: owners.slice(0, 3).join("; ") })),
    typedRows(store, mistakes),
  );
  return { element, value: useMemo(() => portfolioOf(kept), [kept]), isBlank: isEmpty(kept) };
}

export const load = ({ query }, rows) => rows && loadReview(query, rows);

export function draw(review, place, rows) {
  if (!rows) return h("div.card", empty(t("holdings.incomplete"), t("holdings.incomplete_text")));
  return review && drawReview(review, place, rows);
}
