import { get, getAll, orNothing } from "../api.js";
import { benchmarks, COLOURS, lines, SCORES } from "../charts.js";
import { MODEL, names, tabs } from "../controls.js";
import {
  backfilled, badge, button, card, csv, empty, facts, figures, h, note, signed, table, versionLink,
} from "../dom.js";
import * as format from "../format.js";
import { changed, only } from "../route.js";
import { AUDIENCES, CLASSES, indicatorFormat, INELIGIBLE, MEASURES, NOTES, WINDOWS } from "../words.js";

const SPANS = [["1 year", "1"], ["3 years", "3"], ["5 years", "5"], ["All", ""]];
const MOST_NOTED = 200;

export const heading = () => ["Fund"];

export async function body({ subject, query, retitle }) {
  const fund = await get(`funds/${encodeURIComponent(subject)}`);
  retitle(fund.name ?? fund.cnpj, [fund.manager, `CNPJ ${fund.cnpj}`].filter(Boolean).join(" · "));
  if (!fund.last_quote) {
    return [h("div.card", empty("No quotes", "The stored months have no valid quota of it.")), factsCards(fund)];
  }

  const path = `funds/${fund.id}`;
  const model = only(query, names(MODEL));
  const anniversary = fund.last_quote.slice(4).replace("02-29", "02-28");
  const start = query.years ? `${fund.last_quote.slice(0, 4) - query.years}${anniversary}` : "";
  const [curve, months, years, standing, measured, predictions, quotes] = await Promise.all([
    getAll(`${path}/drawdown`, { start }),
    getAll(`${path}/returns`, { by: "month" }),
    getAll(`${path}/returns`, { by: "year" }),
    get(`${path}/indicators`).catch(orNothing),
    get(`${path}/indicators`, { as_of: fund.last_quote }).catch(orNothing), // any later, it would only look flat
    getAll(`${path}/predictions`, model),
    getAll(`${path}/quotes`, { noted: true }),
  ]);
  const causes = standing?.ineligible_because.map((cause) => INELIGIBLE[cause]);
  return [
    h("div.provenance",
      h("p",
        h("strong", `Last quota on ${format.day(fund.last_quote)}`),
        fund.simulated && badge("Simulated", "simulated"),
        fund.status && fund.status !== "active" && badge(format.words(fund.status), "bad"),
        standing && (standing.eligible ? badge("Eligible", "good") : badge("Not eligible", "warn")),
        causes?.length > 0 && h("small", `On ${format.day(standing.as_of)} ${causes.join("; ")}.`),
      ),
      h("div.actions", button("Backtest this fund", "backtest/custom", { funds: fund.id })),
    ),
    h("div.card", figures([
      measured && ["Return, 12 months", signed(measured.indicators.return_12m)],
      measured && ["Volatility, 12 months", format.percent(measured.indicators.volatility_12m)],
      ["Net assets", format.reais(fund.net_assets)],
      ["Shareholders", format.count(fund.shareholders)],
      ["Quota, R$", format.quota(fund.quota)],
    ])),
    curveCard(curve, query.years ?? "", csv(`${path}/drawdown`, { start })),
    returnsCard(months.items, years.items, csv(`${path}/returns`)),
    factsCards(fund),
    measured && indicatorsCard(measured),
    predictionsCard(predictions, model, csv(`${path}/predictions`, model)),
    notedCard(quotes.items, csv(`${path}/quotes`, { noted: true })),
  ];
}

function curveCard({ items, max_drawdown, simulated }, span, download) {
  const column = (name) => items.map((day) => day[name]);
  return card("Cumulative return", { about: "Net of management and performance fees, before tax.", aside: download },
    tabs("Span", SPANS.map(([text, years]) => [text, changed({ years }), years === span])),
    lines({ label: "The fund beside its benchmarks, as in the table below", simulated }, column("date"), [
      { name: "This fund", values: column("fund"), color: COLOURS.own, width: 2.2 },
      ...benchmarks(column("cdi"), column("ibovespa")),
    ]),
    h("h3", `Fall from the peak (deepest: ${format.percent(max_drawdown)})`),
    lines({ label: "The fund's fall from its peak", simulated, short: true }, column("date"), [
      { name: "Drawdown", values: column("drawdown"), color: COLOURS.loss, width: 1, filled: true },
    ]),
  );
}

function returnsCard(months, years, download) {
  const byName = new Map(months.map((month) => [month.period, month]));
  const star = (period) => period.partial && "*";
  function cell(month) {
    if (!month) return null;
    const title = `Ibovespa ${format.gain(month.ibovespa)}, CDI ${format.gain(month.cdi)}`;
    const strength = Math.round(Math.min(Math.abs(month.fund) / 0.12, 1) * 30);
    const background = `color-mix(in srgb, var(--${month.fund < 0 ? "bad" : "good"}) ${strength}%, transparent)`;
    return h("span.heat", { title, style: { background } }, format.percent(month.fund), star(month));
  }
  const monthOf = (year, at) => byName.get(`${year.period}-${String(at + 1).padStart(2, "0")}`);
  const about = "* Part of the period; the benchmarks cover the same days.";
  return card("Returns by month and year", { about, aside: download },
    table("Returns by month and year", years.toReversed(), [
      ["Year", (year) => [year.period, star(year)]],
      ["Fund", (year) => h("b", signed(year.fund))],
      ["Ibovespa", (year) => format.gain(year.ibovespa)],
      ["CDI", (year) => format.gain(year.cdi)],
      ...format.MONTHS.map((name, at) => [name, (year) => cell(monthOf(year, at)), "tile"]),
    ]),
  );
}

function factsCards({ terms, ...fund }) {
  const unit = terms.in_business_days === false ? "calendar day" : "business day";
  const delay = (days) => format.text(days == null ? null : format.plural(days, unit));
  return h("div.columns",
    card("Facts", { about: "From CVM's registry." }, facts([
      ["Class", format.words(fund.fund_class)],
      ["ANBIMA category", format.text(terms.category)],
      ["Open to", format.text(AUDIENCES[fund.audience])],
      ["Exclusive", format.yesNo(fund.exclusive)],
      ["Closed-end", format.yesNo(fund.closed_end)],
      ["Constituted", format.day(fund.constituted)],
      ["First stored quota", format.day(fund.first_quote)],
      fund.subclass_id && ["Subclass followed", fund.subclass_id],
    ])),
    card("Terms", { about: "Today's. A dash means that CVM gives none." }, facts([
      ["Management fee, a year", format.fee(terms.management_fee)],
      ["Performance fee", format.fee(terms.performance_fee)],
      ["Exit fee", format.fee(terms.exit_fee)],
      ["Minimum investment", format.reais(terms.minimum_investment)],
      ["Redemption priced after", delay(terms.conversion_days)],
      ["Redemption paid after", delay(terms.payment_days)],
    ])),
  );
}

const indicatorsCard = ({ as_of, indicators }) =>
  card("Indicators", { about: `On ${format.day(as_of)}. All but return and beta are annualised.` },
    table("Indicators", Object.keys(MEASURES), [
      ["Indicator", (measure) => MEASURES[measure]],
      ...Object.entries(WINDOWS).map(([window, name]) =>
        [name, (measure) => indicatorFormat(measure)(indicators[`${measure}_${window}`])]),
    ]),
  );

function predictionsCard({ items, simulated }, model, download) {
  const choices = MODEL.map(({ name, label, options }) =>
    tabs(label, options.map(([value, text]) =>
      [text, changed({ [name]: value }), value === (model[name] ?? options[0][0])])));
  const days = items.map((item) => item.as_of);
  const late = items.filter((item) => item.backfilled).length;
  const about = [
    "Its score: the chance to lead less the chance to trail.",
    late > 0 && ` ${late} of ${items.length} are backfilled: computed after the fact.`,
  ];
  return card("What the model said", { about, aside: items.length > 0 && download },
    h("div.actions", choices),
    !items.length ? note("This model has never scored the fund.") : [
      days.length > 1 && lines({ label: "Its scores, as in the table below", simulated, short: true }, days, [
        { name: "Score", values: items.map((item) => item.score), color: COLOURS.own, width: 2 },
      ], SCORES),
      h("details", { open: days.length === 1 }, h("summary", "Every day"), table("Predictions", items.toReversed(), [
        ["Day", (item) => format.day(item.as_of)],
        ["Score", (item) => signed(item.score, format.score)],
        ["Expected to", (item) => CLASSES[item.predicted_class], "text"],
        ["Model", (item) => [versionLink(item), " ", item.backfilled && backfilled()], "text"],
      ])),
    ],
  );
}

function notedCard(quotes, download) {
  const rows = quotes.flatMap((day) => [day, ...day.other_rows.map((row) => ({ ...row, date: day.date }))]);
  const noted = rows.filter((row) => row.note);
  const cut = noted.length > MOST_NOTED && ` The newest ${MOST_NOTED} of ${format.count(noted.length)}.`;
  const about = ["CVM's rows that were not taken at face value.", cut];
  return card("Rows set aside or linked", { about, aside: download },
    table("Rows set aside or linked", noted.slice(-MOST_NOTED).reverse(), [
      ["Day", (row) => format.day(row.date)],
      ["Quota as filed", (row) => format.quota(row.quota)],
      ["Treated as", (row) => (row.valid ? badge("Kept") : badge("Set aside", "warn")), "text"],
      ["Why", (row) => NOTES[row.note] ?? format.words(row.note), "text"],
    ]),
  );
}
