// The cards of a fund's page that show it through time. Each loads by itself.

import { getAll } from "../api.js";
import { benchmarks, COLOURS, FALLS, lines, SCORES } from "../charts.js";
import { csv } from "../download.js";
import * as format from "../format.js";
import { IfSeveralRecipes } from "../forms/models.js";
import { MODEL } from "../forms/options.js";
import { BENCHMARK_NAMES, SCALES } from "../groups.js";
import { h } from "../html.js";
import { backfilled, badge, card, fold, note, sentences, signed, tabs, versionLink } from "../parts.js";
import { changed } from "../route.js";
import { Part } from "../states.js";
import { table } from "../table.js";
import { counted, t } from "../texts.js";
import { CLASSES, named } from "../words.js";

const RECENT_YEARS = 3;
const MOST_NOTED = 200;
const STRONGEST_MONTH = 0.12; // A month's return of this size gets the deepest colour.
const LONGEST_GAP = 14 * 86_400_000; // This is two weeks, in milliseconds.
const DAY = t("word.day");

const listPart = (path, query, draw) =>
  h(Part, {
    name: `${path} ${JSON.stringify(query)}`,
    title: t("problem.part"),
    load: () => getAll(path, query),
    draw,
  });

export function curveCard(fund, span) {
  const path = `funds/${fund.id}/drawdown`;
  const anniversary = fund.last_quote.slice(4).replace("02-29", "02-28");
  const start = span ? `${fund.last_quote.slice(0, 4) - span}${anniversary}` : "";
  const spanName = (years) => (years ? counted("count.years", Number(years)) : t("fund.whole_life"));
  const about = t("fund.curve_about");
  return card(
    t("chart.cumulative"),
    { about, aside: csv(path, { start }) },
    tabs(
      t("word.period"),
      ["1", "3", "5", ""].map((years) => [spanName(years), changed({ years }), years === span]),
    ),
    h("div.stack.curves", listPart(path, { start }, curves)),
  );
}

function curves({ items, max_drawdown, benchmark, simulated }) {
  // An empty point breaks the lines, which would otherwise pass a long silence off as steady growth.
  const points = items.flatMap((day, at) =>
    at && Date.parse(day.date) - Date.parse(items[at - 1].date) > LONGEST_GAP ? [{ date: day.date }, day] : [day],
  );
  const column = (name) => points.map((day) => day[name] ?? null);
  const fall = t("fund.fall");
  return [
    lines({ label: t("fund.curve_label"), simulated }, column("date"), [
      { name: t("word.fund"), values: column("fund"), color: COLOURS.own, width: 2.2 },
      ...benchmarks(benchmark, column),
    ]),
    h("h3", `${fall} · ${t("measure.max_drawdown")}: ${SCALES[benchmark].percent(max_drawdown)}`),
    lines(
      { label: fall, simulated, short: true },
      column("date"),
      [{ name: fall, values: column("drawdown"), color: COLOURS.loss, width: 1, filled: true }],
      FALLS,
    ),
  ];
}

export function returnsCard(fund) {
  const path = `funds/${fund.id}/returns`;
  const title = t("fund.returns");
  const about = t("fund.returns_about");
  const load = () => Promise.all(["month", "year"].map((by) => getAll(path, { by })));
  function draw([months, years]) {
    const newestFirst = years.items.toReversed();
    const earlier = newestFirst.slice(RECENT_YEARS);
    const earlierTitle = t("fund.earlier");
    return [
      returnsTable(title, newestFirst.slice(0, RECENT_YEARS), months),
      earlier.length > 0 &&
        fold({ id: "earlier years", title: earlierTitle }, returnsTable(earlierTitle, earlier, months)),
    ];
  }
  return card(title, { about, aside: csv(path) }, h(Part, { name: path, title: t("problem.part"), load, draw }));
}

export const periodMark = (period) => (period.spans_gap ? "†" : period.partial && "*");

/** A year has three rows, as on a Brazilian fund's fact sheet. Outside equity, the last is the percentage of the CDI. */
function returnsTable(title, years, { items: months, benchmark }) {
  const { gain, percent, benchmarks: shown } = SCALES[benchmark];
  function heat(period) {
    const strength = Math.round(Math.min(Math.abs(period.fund) / STRONGEST_MONTH, 1) * 30);
    const background = `color-mix(in srgb, var(--${period.fund < 0 ? "bad" : "good"}) ${strength}%, transparent)`;
    return h("span.heat", { style: { background } }, percent(period.fund), period.fund != null && periodMark(period));
  }
  const ofBenchmark = (key) => ({
    name: h("small", BENCHMARK_NAMES[key]),
    cell: (period) => h("small", percent(period[key])),
  });
  const share = ({ share_of_cdi }) => h("small", h("b", format.percent(share_of_cdi > 0 ? share_of_cdi : null)));
  const beside = shown.map(ofBenchmark);
  if (benchmark === "cdi") beside.push({ name: h("small", t("fund.share_of_cdi")), cell: share });
  const rows = years.flatMap((year) => [
    { year, name: h("b", year.period), whole: h("b", signed(year.fund, gain), periodMark(year)), cell: heat },
    ...beside.map((row) => ({ ...row, year, whole: row.cell(year) })),
  ]);
  const byName = new Map(months.map((month) => [month.period, month]));
  function monthCell({ year, cell }, at) {
    const month = byName.get(`${year.period}-${String(at + 1).padStart(2, "0")}`);
    return month && cell(month);
  }
  return h(
    "div.returns",
    table(title, rows, [
      [t("word.year"), (row) => row.name],
      [t("fund.in_year"), (row) => row.whole],
      ...format.MONTHS.map((name, at) => [name, (row) => monthCell(row, at), "tile"]),
    ]),
  );
}

export function predictionsCard(fund, model) {
  const path = `funds/${fund.id}/predictions`;
  const [horizons, recipes] = MODEL.map(({ name, label, options, implies }) =>
    tabs(
      label,
      options.map(([value, text]) => [
        text,
        changed({ [name]: value, ...implies(value, model) }),
        value === (model[name] ?? options[0][0]),
      ]),
    ),
  );
  return card(
    t("fund.scores"),
    { about: t("fund.scores_about"), aside: csv(path, model) },
    h("div.actions", horizons, h(IfSeveralRecipes, { chosen: model.recipe, group: fund.group }, recipes)),
    listPart(path, model, scores),
  );
}

function scores({ items, simulated }) {
  if (!items.length) return note(t("fund.never_scored"));
  const late = items.filter((item) => item.backfilled).length;
  const title = t("fund.every_day");
  return [
    items.length > 1 &&
      lines(
        { label: t("fund.scores"), simulated, short: true },
        items.map((item) => item.as_of),
        [{ name: t("word.score"), values: items.map((item) => item.score), color: COLOURS.own, width: 2 }],
        SCORES,
      ),
    late > 0 && note(t("fund.late_scores", { late, all: items.length })),
    fold(
      { id: "scores", title },
      table(title, items.toReversed(), [
        [DAY, (item) => format.day(item.as_of)],
        [t("word.score"), (item) => signed(item.score, format.score)],
        [t("fund.expected_to"), (item) => CLASSES[item.predicted_class], "text"],
        [t("field.recipe"), (item) => [versionLink(item), " ", item.backfilled && backfilled()], "text"],
      ]),
    ),
  ];
}

export function notedCard(fund) {
  const path = `funds/${fund.id}/quotes`;
  const title = t("fund.noted");
  return listPart(path, { noted: true }, ({ items }) => {
    const rows = items.flatMap((day) => [day, ...day.other_rows.map((row) => ({ ...row, date: day.date }))]);
    const noted = rows.filter((row) => row.note);
    const about = sentences(
      t("fund.noted_about"),
      noted.length > MOST_NOTED && t("fund.noted_cut", { shown: MOST_NOTED, all: noted.length }),
    );
    return (
      noted.length > 0 &&
      card(
        title,
        { about, aside: csv(path, { noted: true }) },
        table(title, noted.slice(-MOST_NOTED).reverse(), [
          [DAY, (row) => format.day(row.date)],
          [
            t("fund.treated"),
            (row) => (row.valid ? badge(t("fund.row_kept")) : badge(t("fund.row_set_aside"), "warn")),
            "text",
          ],
          [t("word.reason"), (row) => named("note", row.note), "prose"],
          [t("fund.filed_quota"), (row) => format.quota(row.quota)],
        ]),
      )
    );
  });
}
