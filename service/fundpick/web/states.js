// What stands above or in place of a view: warnings about the data, first-run progress, errors, the key.

import { storedKey, storeKey } from "./api.js";
import { field } from "./controls.js";
import { h, link, list, note } from "./dom.js";
import * as format from "./format.js";

export const step = (job) => `${job.step ?? "Starting"}${job.total > 1 ? ` (${job.done} of ${job.total})` : ""}`;

export function banners(status) {
  const banner = (tone, title, ...text) => h(`div.banner.${tone}`, h("p.page", h("strong", title), " ", text));
  const newest = format.day(status.latest_complete_day);
  return [
    status.simulated && banner("simulated", "Simulated market.", "Every fund and figure here is invented."),
    status.stale && status.latest_complete_day &&
      banner("warn", "Stale data.", `Nothing here is newer than ${newest}. `, link("See why", "operations")),
    status.ready && status.running && !status.last_update &&
      banner("note", "Still filling in the past.", "Evidence and backtests are incomplete until that ends."),
  ];
}

export function waiting(status, detail) {
  const job = status.running;
  return h("section.card.empty", { role: "status" },
    h("h2", job ? "Preparing the first picks" : "There are no picks yet"),
    job && [
      h("p", "fundpick is reading the funds' history and training its models. This page carries on by itself."),
      h("progress", { "aria-label": job.step, max: job.total || 1, value: job.total > 1 ? job.done : null }),
      h("p", h("strong", step(job))),
    ],
    !job && (detail ? h("p", detail) : list(status.problems)),
    note(link("Sources and jobs", "operations")),
  );
}

export const failure = (problem, retry) =>
  h("section.card.empty.failure", { role: "alert" },
    h("h2", problem.title ?? "This page broke"),
    h("p", problem.message),
    !["not-found", "invalid-input"].includes(problem.kind) && h("button.button", { onclick: retry }, "Try again"),
  );

export function askForKey(retry) {
  function onsubmit(event) {
    event.preventDefault();
    storeKey(event.target.elements.key.value.trim());
    retry();
  }
  return h("form.card.empty", { onsubmit },
    h("h1", "This service needs a key"),
    storedKey() ? h("p.down", { role: "alert" }, "That key was refused.") : h("p", "It is kept until this tab closes."),
    field({ name: "key", label: "API key", type: "password", required: true, pattern: "[ -~]+" }),
    h("button.button.primary", "Continue"),
  );
}
