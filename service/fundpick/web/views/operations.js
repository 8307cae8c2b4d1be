import { get, LARGEST_PAGE } from "../api.js";
import { tabs } from "../controls.js";
import { backfilled, badge, card, csv, figures, h, list, pager, table, versionLink } from "../dom.js";
import * as format from "../format.js";
import { changed } from "../route.js";
import { step } from "../states.js";
import { verdictBadge } from "./evidence.js";

const PAGE = 12;
const SOURCES = {
  cvm_quotes: "CVM quotes", cvm_registry: "CVM registry", cdi: "BCB CDI", selic: "BCB Selic", ibovespa: "B3 Ibovespa",
};
const JOB_TONES = { succeeded: "good", running: "note", failed: "bad", crashed: "bad", stopped: "warn" };

const seconds = ({ started_at, finished_at }) =>
  started_at && finished_at && `${format.count((new Date(finished_at) - new Date(started_at)) / 1000)} s`;
const rankCorrelation = ({ evidence: { rank_ic, live_months, backfilled_months } }) =>
  [format.fine(rank_ic), h("small", `${live_months} months live, ${backfilled_months} backfilled`)];

export const versionBadges = (version) => [
  version.active && badge("Live", "good"),
  version.failed_gates.length > 0 && badge("Failed its gates", "bad"),
  version.file_fault && badge("File unusable", "bad"),
  version.backfilled && backfilled(),
];

function outcome({ result, errors, ...job }) {
  const done = [
    `${format.plural(result.files_read, "file")} read`,
    `${format.plural(result.rows_stored, "row")} stored`,
    `${format.plural(result.trained.length, "version")} trained`,
  ].join(", ");
  const summary = job.state === "succeeded" ? (job.arguments.version ?? done) : job.step && step(job);
  return [summary, [...errors, ...result.blockers].map((error) => h("small.down", error))];
}

const LOGS = {
  jobs: ["Jobs", [
    ["Job", (job) => h("span.nowrap", `${job.id} · ${format.words(job.kind)}`)],
    ["State", (job) => badge(format.words(job.state), JOB_TONES[job.state]), "text"],
    ["Asked by", (job) => job.actor, "text"],
    ["Queued", (job) => format.moment(job.queued_at)],
    ["Took", seconds],
    ["Progress or result", outcome, "prose"],
  ]],
  models: ["Versions", [
    ["Version", versionLink],
    ["Cutoff", (version) => format.day(version.cutoff)],
    ["Training rows", (version) => format.count(version.row_count)],
    ["Trained", (version) => format.moment(version.trained_at)],
    ["State", (version) => h("div.actions", versionBadges(version)), "text"],
  ]],
  promotions: ["Promotions", [
    ["Version", versionLink],
    ["In force from", (promotion) => format.day(promotion.effective_from)],
    ["Promoted", (promotion) => format.moment(promotion.promoted_at)],
    ["By", (promotion) => promotion.actor, "text"],
    ["Reason", (promotion) => [promotion.reason, " ", promotion.backfilled && backfilled()], "prose"],
  ]],
};

export const live = true;
export const heading = () => ["Operations", "Which models are live, how fresh the data is, and what has been running."];

export async function body({ query }) {
  const log = Object.hasOwn(LOGS, query.log) ? query.log : "jobs";
  const [status, page] = await Promise.all([get("status"), get(log, { limit: PAGE, offset: query.offset })]);
  const [title, columns] = LOGS[log];
  return [
    status.problems.length
      ? h("section.callout.warn", h("h2", "Needs attention"), list(status.problems))
      : h("section.callout.good", h("h2", "All is well")),
    h("div.card", figures([
      ["Latest complete day", format.day(status.latest_complete_day)],
      ["Eligible funds", format.count(status.eligible_funds)],
      ["Schedulers running", format.count(status.workers)],
      ["Now", status.running ? format.words(status.running.kind) : "Idle", status.running && step(status.running)],
    ])),
    card("Live models", { about: "Drift is the median population stability index of the inputs, against training." },
      table("Live models", status.models, [
        ["Version", versionLink],
        ["Newest answer", (model) => format.day(model.as_of)],
        ["Since its cutoff", (model) => format.days(model.age_days)],
        ["Drift", (model) => format.decimal(model.drift)],
        ["Rank correlation", rankCorrelation],
        ["Verdict", (model) => verdictBadge(model.evidence), "text"],
      ]),
    ),
    card("Sources", {}, table("Sources", status.sources, [
      ["Source", ({ source }) => h("span.nowrap", SOURCES[source] ?? source)],
      ["Newest day", (source) => format.day(source.newest_day)],
      ["State", freshness, "text"],
      ["Last checked", (source) => format.moment(source.checked_at)],
      ["Last changed", (source) => format.moment(source.changed_at)],
    ])),
    card("History", { aside: csv(log, { limit: LARGEST_PAGE }) },
      tabs("Log", Object.entries(LOGS).map(([name, [text]]) => [text, changed({ log: name }), name === log])),
      table(title, page.items, columns),
      pager(page, PAGE, query.offset),
    ),
  ];
}

function freshness({ failing_since, error, stale, newest_day }) {
  if (failing_since) {
    return [badge("Failing", "bad"), h("small.prose", `Since ${format.moment(failing_since)}: ${error}`)];
  }
  if (!newest_day) return badge("Nothing yet");
  return stale ? badge("Stale", "warn") : badge("Fresh", "good");
}
