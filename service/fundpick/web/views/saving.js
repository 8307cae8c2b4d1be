// The fees that could be saved, which a review and a book open with.

import * as format from "../format.js";
import { h } from "../html.js";

/** `remarks` say how such estimates have fared, and what this one leaves out. */
export const savingCard = (saving, sentence, remarks) =>
  h(
    saving > 0 ? "section.saving.good" : "section.saving.plain",
    h("h2", h("b", format.roundMoney(saving)), " ", sentence),
    h(
      "div",
      remarks.filter(Boolean).map((remark) => h("p", remark)),
    ),
  );
