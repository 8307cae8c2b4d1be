// Looks texts up in the catalogue that the dashboard shares with the API and the handout.

import * as format from "./format.js";
import { language } from "./language.js";

const catalogue = await (await fetch("static/texts.json")).json();
const KINDS = { date: format.day, percent: format.percent, money: format.money, count: format.count };

/** The API gives a fund by its bare id, and a month or a day as ISO, even where a text does not say which it is. */
function plain(value) {
  const written = String(value ?? "");
  if (/^\d{4}-\d\d(-\d\d)?$/.test(written) && Date.parse(written))
    return (written.length > 7 ? format.day : format.month)(written);
  return written.replace(/\b\d{14}\b/g, format.cnpj);
}

/** Return any text of the catalogue, by its whole code. */
export function text(code, values = {}) {
  return catalogue[code][language].replace(/\{(\w+)(?::(\w+))?\}/g, (_, name, kind) =>
    kind ? KINDS[kind](values[name]) : plain(values[name]),
  );
}

export const hasText = (name) => `ui.${name}` in catalogue;

/** Return one of the dashboard's own texts, whose code in the catalogue is `ui.` and this name. */
export function t(name, values = {}) {
  if (hasText(name)) return text(`ui.${name}`, values);
  console.error(`The catalogue has no text ui.${name}.`);
  return name.split(".").at(-1).replaceAll("_", " ");
}

/** Return the singular or the plural form of a text about `count` things. */
export const counted = (name, count, values) => t(`${name}.${count === 1 ? "one" : "other"}`, { count, ...values });

export const isTranslated = (message) => message.code in catalogue;

/** Return a message of the API in the reader's language, or in English if the catalogue lacks it. */
export const said = (message) => (isTranslated(message) ? text(message.code, message.values ?? {}) : message.detail);
