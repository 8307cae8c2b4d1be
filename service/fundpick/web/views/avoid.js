import { get, LARGEST_PAGE } from "../api.js";
import { AS_OF, controls, MODEL, names } from "../controls.js";
import { badge, card, csv, empty, fundCell, gauge, h, link, pager, provenance, signed, table } from "../dom.js";
import * as format from "../format.js";
import { only } from "../route.js";
import { verdict } from "./evidence.js";

const PAGE = 50;
const RULES = {
  peer: "Of each one's three chances, that of trailing stands furthest above its usual level.",
  paper: "Of each one's three chances, that of trailing is the highest.",
};

export const needsPicks = true;
export const shares = names(MODEL, AS_OF);
export const heading = () => ["Funds to avoid", "Those that the model expects to trail, worst score first."];
export const form = () => controls([...MODEL, AS_OF]);

export async function body({ query }) {
  const asked = { ...query, predicted_class: 0, sort: "score" };
  const [page, evidence] = await Promise.all([
    get("predictions", { ...asked, limit: PAGE }),
    get("evidence", only(query, shares)),
  ]);
  const model = only(query, names(MODEL));
  const columns = [
    ["Fund", ({ fund, barred }) => [fundCell(fund, model), barred && badge(format.words(barred), "warn")]],
    ["Score", (row) => signed(row.score, format.score)],
    ["Chance to trail", ({ probabilities }) => gauge(probabilities[0], format.share(probabilities[0]), "bad")],
    ["To keep pace", (row) => format.share(row.probabilities[1])],
    ["To lead", (row) => format.share(row.probabilities[2])],
  ];
  return [
    provenance(page, query, csv("predictions", { ...asked, limit: LARGEST_PAGE, offset: "" })),
    verdict(evidence, page.horizon, link("See the evidence", "evidence", only(query, shares))),
    page.total
      ? card(`${format.plural(page.total, "fund")} to avoid`, { about: RULES[page.model.recipe] },
          table("Funds to avoid", page.items, columns),
          pager(page, PAGE, query.offset),
        )
      : h("div.card", empty("None on this day", "The model expects no eligible fund to trail.")),
  ];
}
