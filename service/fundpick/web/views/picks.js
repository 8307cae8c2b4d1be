import { get } from "../api.js";
import { AS_OF, controls, COUNT, FILTERS, MODEL, names, ORDER, SELECTION } from "../controls.js";
import {
  badge, bar, button, card, csv, empty, facts, figures, fundCell, fundLink, h, link, list, note, provenance, signed,
} from "../dom.js";
import * as format from "../format.js";
import { only } from "../route.js";
import { AUDIENCES, CLASSES, CRITERIA, inputName, WINDOWS } from "../words.js";
import { verdict } from "./evidence.js";

const ABOUT = "The Brazilian equity funds that the model ranks highest, and why.";

export const needsPicks = true;
export const shares = [...SELECTION, "as_of"];
export const heading = () => ["Picks", ABOUT];
export const form = () => controls([...MODEL, ...ORDER, AS_OF], [...FILTERS, COUNT], "Only funds that I can buy");

export const backtestButton = (query) => button("Backtest this strategy", "backtest", only(query, SELECTION));
export const noFundPasses = () =>
  h("div.card", empty("No fund passes these filters", "Loosen them, or keep the funds whose terms are unknown."));

export async function body({ query, retitle }) {
  const answer = await get("picks", query);
  const { picks, changes } = answer;
  retitle(query.as_of ? "Past picks" : answer.stale ? "Latest picks" : "Today's picks", ABOUT);
  const model = only(query, names(MODEL));
  const wanted = Number(query.n ?? 6);
  const largest = Math.max(...picks.flatMap((pick) => pick.reasons.map((reason) => Math.abs(reason.contribution))));
  const entered = new Set(changes?.entered.map((fund) => fund.id));
  return [
    provenance(answer, query, backtestButton(query), csv("picks", query)),
    verdict(answer.evidence, answer.horizon, link("See the evidence", "evidence", only(query, names(MODEL, AS_OF)))),
    !picks.length && noFundPasses(),
    picks.length > 0 && picks.length < wanted &&
      h("p.callout.warn", `Only ${picks.length} of the ${wanted} places could be filled: no other fund qualifies.`),
    h("div.picks", picks.map((pick) => pickCard(pick, entered.has(pick.fund.id), largest, model))),
    h("div.columns", changes && changesCard(changes, model), howToRead(answer)),
  ];
}

function pickCard(pick, isNew, largest, model) {
  const { fund, terms, twins } = pick;
  const unknown = (value, write) => (value == null ? h("span.muted", "Unknown") : write(value));
  return h("article.card.pick",
    h("header",
      h("span.label", pick.label),
      h("div", h("h2", fundLink(fund, model)), h("small", fund.manager ?? "Manager unknown")),
    ),
    figures([
      ["Score", format.score(pick.score)],
      ["1 month", signed(pick.return_1m)],
      ["12 months", signed(pick.return_12m)],
      ["Volatility", format.percent(pick.volatility_1m)],
    ]),
    odds(pick.probabilities),
    h("div",
      h("h3", "What moved its score most"),
      h("ul.reasons", pick.reasons.map((each) => reason(each, largest))),
    ),
    facts([
      ["Open to", unknown(pick.audience, (audience) => AUDIENCES[audience])],
      ["Minimum", unknown(terms.minimum_investment, format.reais)],
      ["Redeem in", unknown(terms.days_to_redeem, format.days)],
      ["Yearly fee", unknown(terms.management_fee, format.fee)],
    ]),
    h("div.remarks",
      isNew && badge("New this quarter", "good"),
      pick.filler && badge("Filler: too few funds are expected to lead", "warn"),
      twins.length > 0 && [h("h3", "Skipped as near copies of it"), list(twins.map((twin) => fundLink(twin, model)))],
    ),
  );
}

const odds = (probabilities) =>
  h("div.odds",
    h("div", { "aria-hidden": "true" }, probabilities.map((chance) => h("span", { style: { flexGrow: chance } }))),
    h("p", probabilities.map((chance, place) => h("span", `${CLASSES[place]} `, h("b", format.share(chance)), " "))),
  );

function standing(percentile) {
  if (percentile == null) return "Not known for this fund";
  const beyond = format.share(Math.min(Math.max(percentile, 1 - percentile), 0.99));
  return `${percentile >= 0.5 ? "Higher" : "Lower"} than about ${beyond} of funds`;
}

const reason = ({ input, contribution, percentile }, largest) =>
  h("li",
    h("div", inputName(input), h("small", standing(percentile))),
    bar(Math.abs(contribution) / largest, contribution < 0 ? "bad" : "good"),
    signed(contribution, format.score),
  );

function changesCard({ since, entered, left }, model) {
  const side = (title, funds) =>
    [h("h3", title), funds.length ? list(funds.map((fund) => fundCell(fund, model))) : note("None.")];
  const about = `Since the last rebalancing, on ${format.day(since)}.`;
  return card("What changed", { about }, side("Entered", entered), side("Left", left));
}

const howToRead = (answer) =>
  card("How to read this", {},
    list([
      `The model gives each fund a chance to trail, keep pace or lead, at a horizon of ${WINDOWS[answer.horizon]}.`,
      "The score is its chance to lead less its chance to trail.",
      answer.model.recipe === "paper" &&
        "The paper's classes are pooled over all months, so these chances say more of the market than of the fund.",
      `Order: ${CRITERIA[answer.criterion].toLowerCase()}.`,
      answer.diversify
        ? "Diversified: near copies are skipped and, while other funds remain, no manager gets more than two places."
        : "Not diversified: several picks may be much the same bet.",
      "Returns are past ones, net of management and performance fees. Volatility is the last month's, annualised.",
      [
        "Terms and categories are today's, since CVM keeps no history of them.",
        answer.uses_todays_terms && " The choice of these funds depended on them.",
      ],
    ]),
  );
