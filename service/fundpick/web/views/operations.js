// The health of the service, and the history of its jobs, versions and promotions.

import { get, LARGEST_PAGE } from "../api.js";
import { csv } from "../download.js";
import * as format from "../format.js";
import { ANY_GROUP } from "../forms/options.js";
import { groupName } from "../groups.js";
import { h } from "../html.js";
import { backfilled, badge, card, figures, fold, list, note, tabs, versionLink } from "../parts.js";
import { technical } from "../problems.js";
import { changed } from "../route.js";
import { Part, step } from "../states.js";
import { pager, table } from "../table.js";
import { said, t } from "../texts.js";
import { days, named } from "../words.js";
import { verdictBadge } from "./verdict.js";

const PAGE = 12;
const JOB_TONES = { succeeded: "good", running: "note", failed: "bad", crashed: "bad", stopped: "warn" };
const VERSION = t("operations.version");
const STATE = t("operations.state");
const ACTOR = t("operations.actor");

const seconds = ({ started_at, finished_at }) =>
  started_at && finished_at && `${format.count((new Date(finished_at) - new Date(started_at)) / 1000)} s`;

export const versionBadges = (version) => [
  version.active && badge(t("version.live"), "good"),
  version.failed_gates.length > 0 && badge(t("version.rejected"), "bad"),
  version.file_fault && badge(t("version.unusable"), "bad"),
  version.backfilled && backfilled(),
];

/** A retraining is named by the versions that it made, and a promotion by the one that it was asked for. */
function summary({ kind, state, result, ...job }) {
  if (state !== "succeeded") return job.step && step(job);
  if (kind === "promote") return job.arguments.version && versionLink(job.arguments);
  const made = [...result.trained, ...Object.keys(result.rejected)];
  if (kind === "retrain") return made.map((version) => [versionLink({ version }), " "]);
  return t("operations.done", { ...result, versions: made.length });
}

function outcome(job) {
  const errors = [...job.errors, ...job.result.blockers, ...Object.values(job.result.rejected).flat()];
  return [summary(job), errors.length > 0 && technical(`job ${job.id}`, ...errors)];
}

const LOGS = {
  jobs: [
    [t("operations.job"), (job) => h("span.nowrap", `${job.id} · ${named("job", job.kind)}`)],
    [STATE, (job) => badge(named("state", job.state), JOB_TONES[job.state]), "text"],
    [t("operations.result"), outcome, "prose"],
    [ACTOR, (job) => named("actor", job.actor), "text"],
    [t("operations.queued"), (job) => format.moment(job.queued_at)],
    [t("operations.took"), seconds],
  ],
  models: [
    [VERSION, versionLink],
    [STATE, (version) => h("div.actions", versionBadges(version)), "text"],
    [t("operations.cutoff"), (version) => format.day(version.cutoff)],
    [t("model.rows"), (version) => format.count(version.row_count)],
    [t("model.trained"), (version) => format.moment(version.trained_at)],
  ],
  promotions: [
    [VERSION, versionLink],
    [t("operations.effective"), (promotion) => format.day(promotion.effective_from)],
    [t("operations.promoted"), (promotion) => format.moment(promotion.promoted_at)],
    [ACTOR, (promotion) => named("actor", promotion.actor), "text"],
    [t("word.reason"), (promotion) => [promotion.reason, " ", promotion.backfilled && backfilled()], "prose"],
  ],
};

export const heading = () => [t("menu.operations"), t("operations.about")];
export const live = true;
export const form = () => ({ fields: [ANY_GROUP] });
export const load = () => Promise.all([get("status"), get("groups")]);

export function draw([status, { items }], { query }) {
  const { running } = status;
  const groups = items.filter(({ group }) => [group, "all", undefined].includes(query.group));
  const models = groups.flatMap((group) => group.models);
  return [
    health(status),
    h(
      "div.card",
      figures([
        [t("operations.latest"), format.day(status.latest_complete_day)],
        [t("operations.workers"), format.count(status.workers)],
        [t("operations.now"), running ? named("job", running.kind) : t("operations.idle"), running && step(running)],
      ]),
    ),
    groupsCard(groups),
    models.length > 0 && modelsCard(models),
    sourcesCard(status.sources),
    historyCard(query, status),
  ];
}

/** An update that is running is progress, which shows under "Now", and no cause for alarm. */
function health({ messages, groups, ready }) {
  const alarms = (all) => all.filter(({ code }) => code !== "update_running").map(said);
  // The top of the status speaks for the first ranked group alone.
  const ofOthers = groups
    .slice(1)
    .flatMap((each) => alarms(each.messages).map((text) => `${groupName(each.group)}: ${text}`));
  const all = [...alarms(messages), ...ofOthers];
  if (all.length) return h("section.callout.warn", h("h2", t("operations.attention")), list(all));
  return h("section.callout.good", h("h2", ready ? t("operations.well") : t("waiting.running")));
}

function groupsCard(groups) {
  const title = t("operations.groups");
  function state({ ranked, ready, stale, messages }) {
    if (!ranked) return [badge(t("operations.not_ranked")), h("small", messages.map(said).join(" "))];
    if (!ready) return badge(t("operations.no_list"), "warn");
    return stale ? badge(t("badge.stale"), "warn") : badge(t("source.fresh"), "good");
  }
  return card(
    title,
    {},
    table(title, groups, [
      [t("field.group"), ({ group }) => groupName(group)],
      [t("menu.funds"), (group) => format.count(group.funds)],
      [t("operations.eligible"), (group) => format.count(group.ranked ? group.eligible_funds : null)],
      [t("operations.newest_answer"), (group) => format.day(group.as_of)],
      [STATE, state, "prose"],
    ]),
  );
}

const rollback = ({ group, recipe, horizon }) =>
  h("code", `fundpick models rollback --group ${group} --recipe ${recipe} --horizon ${horizon}`);

function modelsCard(models) {
  const title = t("operations.models");
  const correlation = ({ evidence }) => [format.fine(evidence.rank_ic), h("small", t("operations.months", evidence))];
  return card(
    title,
    { about: t("operations.models_about") },
    table(title, models, [
      [VERSION, versionLink],
      [t("word.verdict"), (model) => verdictBadge(model.evidence.verdict), "text"],
      [t("evidence.correlation"), correlation],
      [t("operations.newest_answer"), (model) => format.day(model.as_of)],
      [t("operations.age"), (model) => days(model.age_days)],
      [t("operations.drift"), (model) => format.decimal(model.drift)],
    ]),
    fold(
      { id: "rollback", title: t("operations.rollback") },
      note(t("operations.rollback_about")),
      list(models.map(rollback)),
    ),
  );
}

function freshness({ source, failing_since, error, loading, stale, newest_day }) {
  if (failing_since) return [badge(t("source.failing"), "bad"), technical(source, error)];
  if (loading) return badge(t("source.loading"), "note");
  if (!newest_day) return badge(t("source.empty"));
  return stale ? badge(t("badge.stale"), "warn") : badge(t("source.fresh"), "good");
}

function sourcesCard(sources) {
  const title = t("operations.sources");
  return card(
    title,
    {},
    table(title, sources, [
      [t("operations.source"), ({ source }) => h("span.nowrap", named("source", source))],
      [STATE, freshness, "text"],
      [t("operations.newest_day"), (source) => format.day(source.newest_day)],
      [t("operations.checked"), (source) => format.moment(source.checked_at)],
      [t("operations.changed"), (source) => format.moment(source.changed_at)],
    ]),
  );
}

function historyCard({ offset, ...query }, status) {
  // A group that is not ranked has no versions and no promotions.
  const hasModels = [undefined, "all", ...status.groups.map((each) => each.group)].includes(query.group);
  const logs = hasModels ? Object.keys(LOGS) : ["jobs"];
  const log = logs.includes(query.log) ? query.log : "jobs";
  const title = t("operations.history");
  const group = log === "jobs" ? "" : (query.group ?? "all");
  return card(
    title,
    { aside: csv(log, { group, limit: LARGEST_PAGE }) },
    tabs(
      title,
      logs.map((name) => [t(`log.${name}`), changed({ log: name }), name === log]),
    ),
    h(Part, {
      name: `${log} of ${group} from ${offset}`,
      revision: JSON.stringify([status.running, status.last_update, status.groups]),
      title: t("problem.part"),
      load: () => get(log, { group, limit: PAGE, offset }),
      draw: (page) => [table(t(`log.${log}`), page.items, LOGS[log]), pager(page, PAGE, offset)],
    }),
  );
}
