// Buttons that fetch something on a click: a CSV for a spreadsheet in the reader's language, or the handout.

import { address, request } from "./api.js";
import { h } from "./html.js";
import { language } from "./language.js";
import { explanation } from "./problems.js";
import { useState } from "./vendor/hooks.js";

/** A button, or a link if it has `href`, that calls `run` and shows beside itself why that failed. */
export function Action({ label, href, run }) {
  const [problem, setProblem] = useState(null);
  function onClick(event) {
    event.preventDefault(); // A plain link could neither send the key nor show a failure.
    setProblem(null);
    run().catch(setProblem);
  }
  return [
    href ? h("a.button", { href, onClick }, label) : h("button.button.primary", { type: "button", onClick }, label),
    problem && h("small.down", { role: "alert" }, explanation(problem)),
  ];
}

async function save(reply) {
  const download = reply.headers.get("Content-Disposition")?.match(/filename="(.+)"/)?.[1] ?? "fundpick.csv";
  const href = URL.createObjectURL(await reply.blob());
  Object.assign(document.createElement("a"), { href, download }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

export function csv(path, query) {
  const href = address(path, { ...query, format: "csv", csv_locale: language === "pt" ? "pt-BR" : "" });
  return h(Action, { label: "CSV", href, run: () => request(href, {}, save) });
}
