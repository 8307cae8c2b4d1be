// What stands above or in place of a view: warnings about the data, progress, and the request for a key.

import { h } from "./html.js";
import { useAnswer } from "./loading.js";
import { link, list, note } from "./parts.js";
import { failure } from "./problems.js";
import { storedKey } from "./storage.js";
import { said, t } from "./texts.js";
import { useMemo } from "./vendor/hooks.js";
import { stepName } from "./words.js";

export function step(job) {
  const name = stepName(job.step);
  return job.total > 1 ? t("step.progress", { ...job, step: name }) : name;
}

export function banners({ status, problem }) {
  const banner = (tone, title, ...text) => h(`div.banner.${tone}`, h("p.page", h("strong", title), " ", text));
  const why = link(t("banner.why"), "operations");
  return (
    status && [
      status.simulated && banner("simulated", t("banner.simulated"), t("banner.simulated_text")),
      problem && banner("bad", t("banner.lost"), t("problem.retrying")),
      status.stale && status.as_of && banner("warn", t("banner.stale"), t("banner.stale_text", status), " ", why),
      status.ready && status.backfilling && banner("note", t("banner.backfilling"), t("banner.backfilling_text")),
    ]
  );
}

const waitingText = (slow) => (slow ? t("loading.slow") : t("loading.usual"));

export const loading = (slow) => h("div.card.loading", { role: "status" }, waitingText(slow));

export function waiting({ running: job, messages }) {
  const problems = messages.filter((message) => message.code !== "update_running");
  return h(
    "section.card.empty",
    { role: "status" },
    h("h2", job ? t("waiting.running") : t("waiting.idle")),
    job && [
      h("p", t("waiting.text")),
      h("progress", { "aria-label": stepName(job.step), ...(job.total > 1 && { max: job.total, value: job.done }) }),
      h("p", h("strong", step(job))),
    ],
    problems.length > 0 && list(problems.map(said)),
    note(link(t("waiting.more"), "operations")),
  );
}

/** A part of a page that loads by itself, so that the rest does not wait for it or fail with it. */
export function Part({ name, load, draw, title, revision }) {
  const { answer, problem, busy, slow, retry } = useAnswer(name, load, revision);
  // Drawing a chart is slow, so it is repeated only for a new answer, or for a new address that its links depend on.
  const drawn = useMemo(() => !busy && !problem && draw(answer), [answer, busy, problem, location.hash]);
  if (problem) return failure(problem, retry, title);
  return busy ? h("p.muted.pending", waitingText(slow)) : drawn;
}

export function askForKey() {
  function onSubmit(event) {
    event.preventDefault();
    storedKey.write(event.target.elements.key.value.trim());
    location.reload();
  }
  return h(
    "form.card.empty",
    { onSubmit },
    h("h1", t("problem.unauthorized.title")),
    storedKey.read() ? h("p.down", { role: "alert" }, t("key.refused")) : h("p", t("key.kept")),
    h(
      "div.field",
      h("label", { for: "key" }, t("key.label")),
      h("input", { id: "key", type: "password", required: true, pattern: "[ -~]+", ref: (input) => input?.focus() }),
    ),
    h("button.button.primary", t("key.continue")),
  );
}
