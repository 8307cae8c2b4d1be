import { get } from "../api.js";
import { COLOURS, riskReturn } from "../charts.js";
import { MODEL, names } from "../controls.js";
import { card, csv, fundCell, h, hindsight, provenance, signed, table } from "../dom.js";
import * as format from "../format.js";
import { only } from "../route.js";
import { backtestButton, noFundPasses } from "./picks.js";

const MOST_ROWS = 100;
const MOST_LABELS = 20;

export { form, needsPicks, shares } from "./picks.js";
export const heading = () => ["Portfolios", "Every combination of four picks, and all together, at equal weights."];

export async function body({ query }) {
  const [answer, { picks }] = await Promise.all([get("portfolios", query), get("picks", query)]);
  const { portfolios, simulated } = answer;
  const top = provenance(answer, query, backtestButton(query), csv("portfolios", query));
  if (!portfolios.length) return [top, noFundPasses()];

  const points = portfolios.map((each) => [each.name, each.volatility, each.trailing_return]);
  const few = points.length <= MOST_LABELS;
  const plot = riskReturn({ label: "Volatility and return, as in the table below", simulated }, "Return, 12 months", [
    { name: "Four funds", points: points.slice(0, -1), color: COLOURS.own, size: few ? 10 : 5, labelled: few },
    { name: "All the picks", points: points.slice(-1), color: COLOURS.ibovespa, size: 15, labelled: true },
  ]);
  const model = only(query, names(MODEL));
  const calmest = portfolios.toSorted((one, other) => one.volatility - other.volatility).slice(0, MOST_ROWS);
  const cut = calmest.length < portfolios.length ? ` The CSV has those after the first ${MOST_ROWS}.` : "";
  return [
    top,
    card("Risk and return", {
      about: "Over the last 12 months. The funds were chosen at their end, so these returns forecast nothing.",
      aside: hindsight(),
    }, plot),
    h("div.columns",
      card(format.plural(portfolios.length, "portfolio"), { about: `By volatility.${cut}`, aside: hindsight() },
        table("Portfolios", calmest, [
          ["Portfolio", (row) => h("b", row.name)],
          ["Volatility", (row) => format.percent(row.volatility)],
          ["Return", (row) => signed(row.trailing_return)],
          ["Sharpe", (row) => format.decimal(row.sharpe)],
        ]),
      ),
      card("The letters", {},
        h("ul.letters", picks.map(({ label, fund }) => h("li", h("span.label", label), fundCell(fund, model)))),
      ),
    ),
  ];
}
