// The fees that could be saved, which a review and a book open with.

import * as format from "../format.js";
import { h } from "../html.js";
import { fold, sentences } from "../parts.js";
import { said, t } from "../texts.js";

const paragraph = (words) => h("p", words);

/** `records` are the messages that say how such estimates have fared, with the one that matters most first. */
export function savingCard({ saving, sentence, records, remarks }) {
  const [first, ...others] = saving > 0 ? records.map(said) : [];
  return h(
    saving > 0 ? "section.saving.good" : "section.saving.plain",
    h("h2", h("b", format.roundMoney(saving)), " ", sentence),
    saving > 0 && paragraph(sentences(t("saving.meaning"), first)),
    others.length > 0 && fold({ id: "records", title: t("saving.other_records") }, others.map(paragraph)),
    remarks.length > 0 && h("small", remarks.join(" ")),
  );
}
