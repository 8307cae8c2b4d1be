// Explains a failed request in the reader's words.

import { Problem } from "./api.js";
import { h } from "./html.js";
import { isPassing } from "./loading.js";
import { action, fold, note } from "./parts.js";
import { hasText, isTranslated, said, t } from "./texts.js";

const KINDS = ["not-found", "invalid-input", "not-ready", "unreachable", "timeout", "unauthorized", "file-refused"];

function kindOf({ kind }) {
  return (KINDS.includes(kind) ? kind : "other").replace("-", "_");
}

function fault({ parameter, item, code, values, message }) {
  const label = hasText(`field.${parameter}`) ? t(`field.${parameter}`) : parameter;
  const field = item ? t("problem.item", { field: label, item }) : label;
  if (isTranslated({ code })) return `${field}: ${said({ code, values, detail: message })}`;
  if (values?.input) return t("problem.refused_item", { field, input: values.input });
  return t("problem.refused_value", { field });
}

export function explanation(problem) {
  if (isTranslated(problem)) return said(problem);
  if (problem.errors?.length) return problem.errors.map(fault).join(" ");
  return t(`problem.${kindOf(problem)}.advice`);
}

/** Fold away the service's own English, which is written for programmers. */
export const technical = (id, ...details) =>
  fold(
    { id, title: t("problem.technical") },
    details.map((detail) => h("p", h("code", { lang: "en" }, detail))),
  );

/** Show a failure in place of a whole page, or under `title` in place of one part of it. */
export function failure(problem, retry, title) {
  if (!(problem instanceof Problem)) console.error(problem);
  const final = ["not_found", "invalid_input"].includes(kindOf(problem));
  return h(
    title ? "section.callout.bad" : "section.card.empty.failure",
    { role: "alert" },
    h("h2", title ?? t(`problem.${kindOf(problem)}.title`)),
    h("p", explanation(problem)),
    isPassing(problem) && note(t("problem.retrying")),
    !final && retry && action(t("problem.retry"), retry),
    !isTranslated(problem) && problem.message && technical("problem", problem.message),
  );
}
