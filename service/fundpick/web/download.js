// Buttons that fetch something on a click: a file to save, or a page to print.

import { address, post, request } from "./api.js";
import { h } from "./html.js";
import { language } from "./language.js";
import { explanation } from "./problems.js";
import { t } from "./texts.js";
import { useState } from "./vendor/hooks.js";

const CSV_LOCALE = language === "pt" ? "pt-BR" : "";
const UNNAMED_CHOICES = ["held", "funds", "limit", "offset"];
const MAX_CHOICES_IN_NAME = 60; // characters

/** A button, or a link if it has `href`, that calls `run` and shows beside itself why that failed. */
export function Action({ label, href, run, kind = "button" }) {
  const [{ problem, busy }, setState] = useState({});
  function onClick(event) {
    event.preventDefault(); // A plain link could neither send the key nor show a failure.
    if (busy) return;
    setState({ busy: true });
    run().then(
      () => setState({}),
      (failure) => setState({ problem: failure }),
    );
  }
  const attributes = { class: kind, onClick, "aria-disabled": busy };
  return [
    href ? h("a", { href, ...attributes }, label) : h("button", { type: "button", ...attributes }, label),
    problem && h("small.down", { role: "alert" }, explanation(problem)),
  ];
}

/** Add the choices and the time to the service's name for a file, so that no two exports share a name. */
function fileName(reply, query) {
  const given = reply.headers.get("Content-Disposition")?.match(/filename="(.+)(\.\w+)"/);
  const [, stem = "fundpick", ending = ".csv"] = given ?? []; // A proxy may drop the header.
  const choices = Object.entries(query).flatMap(([name, value]) => (UNNAMED_CHOICES.includes(name) ? [] : value));
  const now = new Date();
  const time = new Date(now - now.getTimezoneOffset() * 60_000).toISOString().slice(0, 19).replace(/[-:]/g, "");
  const words = `${stem} ${choices.join(" ").slice(0, MAX_CHOICES_IN_NAME)} ${time}`.match(/[\p{L}\d]+/gu);
  return words.join("-") + ending;
}

const saver = (query) => async (reply) => {
  const href = URL.createObjectURL(await reply.blob());
  Object.assign(document.createElement("a"), { href, download: fileName(reply, query) }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
};

export function csv(path, query = {}) {
  const href = address(path, { ...query, format: "csv", csv_locale: CSV_LOCALE });
  return h(Action, { label: "CSV", href, run: () => request(href, {}, saver(query)) });
}

export const savePosted = (path, format, body) => post(path, { format, csv_locale: CSV_LOCALE }, body, saver({}));

/** The new tab inherits this page's security policy, which refuses a <style>, so the style sheet is adopted. */
export async function printPosted(path, format, body) {
  const tab = open(""); // A browser allows this only at once after a click.
  try {
    tab.document.body.textContent = t("loading.usual");
    const html = await post(path, { format }, body, (reply) => reply.text());
    const [element, css] = html.match(/<style>(.*?)<\/style>/s);
    tab.document.write(html.replace(element, ""));
    tab.document.close();
    const sheet = new tab.CSSStyleSheet();
    sheet.replaceSync(css);
    tab.document.adoptedStyleSheets = [sheet];
    tab.print();
  } catch (problem) {
    tab?.close();
    throw problem;
  }
}
