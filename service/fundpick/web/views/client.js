// One client of the book, who is reviewed as My portfolio would review them.

import { BUYER } from "../forms/options.js";
import { h } from "../html.js";
import { button, empty } from "../parts.js";
import { bookOf, byClient } from "../statements/book.js";
import { everyRow, useKept } from "../statements/kept.js";
import { storedBook } from "../storage.js";
import { t } from "../texts.js";
import { useMemo } from "../vendor/hooks.js";
import { clientName } from "./call-list.js";
import { drawReview, loadReview } from "./review.js";

export { reviewForm as form } from "./review.js";
export const shares = BUYER;
export const tabTitle = t("menu.clients");
export const heading = (_place, answer) => [answer?.name ?? tabTitle];
export const tabs = ({ query }) => button(t("clients.back"), "clients", query);

export function useInput(_mistakes, { subject }) {
  const { kept } = useKept(storedBook);
  return { value: useMemo(() => [...byClient(bookOf(kept)).values()][subject - 1]?.rows, [kept]) };
}

export const load = async ({ query }, rows) =>
  rows && { name: clientName(everyRow(rows)[0]), review: await loadReview(query, rows) };

export function draw(answer, place, rows) {
  if (!answer || !rows) return h("div.card", empty(t("clients.gone"), t("clients.gone_text")));
  return drawReview(answer.review, place, rows);
}
