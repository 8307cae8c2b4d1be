// Reads what people type into the API's values, and writes those values back in the reader's way.
// A kind of value has `read(text)`, which throws a Mistake, `show(value)`, and attributes for its input.

import * as format from "../format.js";
import { language } from "../language.js";
import { t } from "../texts.js";

export class Mistake extends Error {}

const GROUPED = /^[1-9]\d{0,2}([., ])\d{3}(?:\1\d{3})*(?:(?!\1)[.,](\d+))?$/;
const PLAIN = /^\d+(?:[.,](\d+))?$/;

/** Return the number that the text spells, with either mark for thousands or for decimals, or else NaN. */
function spelled(text, mostDecimals) {
  const match = text.match(GROUPED) ?? text.match(PLAIN);
  const decimals = match?.at(-1) ?? "";
  if (!match || decimals.length > mostDecimals) return Number.NaN;
  return Number(`${text.slice(0, text.length - decimals.length).replace(/\D/g, "")}.${decimals}`);
}

/** Money never has three decimals, so "5.000" and "5,000" are five thousand in both languages. */
export const MONEY = {
  inputmode: "decimal",
  show: format.amount,
  read(text) {
    const value = spelled(text.replace(/^R\$\s*/i, "").replace(/\s/g, " "), 2);
    if (!(value < 1e13)) throw new Mistake(t("mistake.money"));
    return String(value);
  },
};

/** A lone mark before three digits is read as the reader's language would: "1.250" is 1250 only in Portuguese. */
export const NUMBER = {
  show: format.number,
  read(text) {
    const [, minus, digits] = text.match(/^([-−]?)\+?(.*?)\s*%?$/);
    const isDecimal = (language === "pt" ? /^\d+,\d+$/ : /^\d+\.\d+$/).test(digits);
    const value = isDecimal ? Number(digits.replace(",", ".")) : spelled(digits, 8);
    if (!(value < 1e9)) throw new Mistake(t("mistake.number"));
    return String(minus ? -value : value);
  },
};

export const wholeNumber = (least, most) => ({
  inputmode: "numeric",
  show: format.count,
  read(text) {
    const value = spelled(text, 0);
    if (value >= least && value <= most) return String(value);
    throw new Mistake(t("mistake.whole", { least, most }));
  },
});

export const WORDS = { show: String, read: String, maxlength: 200 };

const LETTERS = { day: "dd", month: "mm", year: t("typed.year") };

/** A year of two digits is the latest such year that is not beyond the next. */
function wholeYear(year) {
  if (year.length !== 2) return year;
  return `${Number(`20${year}`) <= new Date().getFullYear() + 1 ? 20 : 19}${year}`;
}

/** Return the ISO date that the text spells with these parts in this order, or as ISO, or else null. */
function isoDate(text, order) {
  const digitsOnly = new RegExp(
    `^${order.map((part) => (part === "year" ? "(\\d{4}|\\d\\d)" : "(\\d\\d)")).join("")}$`,
  );
  const pieces = text.match(digitsOnly)?.slice(1) ?? text.split(/[-/. ]+/);
  const names = pieces[0].length === 4 ? ["year", "month", "day"] : order;
  const { year = "", month = "", day = "1" } = Object.fromEntries(pieces.map((piece, at) => [names[at], piece]));
  const iso = `${wholeYear(year)}-${month.padStart(2, "0")}-${day.padStart(2, "0")}`;
  const real = pieces.length === order.length && /^(19|20)\d\d-/.test(iso) && new Date(iso).toJSON()?.startsWith(iso);
  return real ? iso : null;
}

function dateKind(order, length, show) {
  const pattern = order.map((part) => LETTERS[part]).join("/");
  return {
    inputmode: "numeric",
    placeholder: pattern,
    show: (value) => (Number.isNaN(Date.parse(value)) ? value : show(value)),
    /** A date that is typed in full takes effect without Enter. */
    isComplete: (text) => text.replace(/\D/g, "").length === pattern.replaceAll("/", "").length && isoDate(text, order),
    read(text) {
      const iso = isoDate(text, order);
      if (!iso) throw new Mistake(t("mistake.date", { pattern }));
      return iso.slice(0, length);
    },
  };
}

export const DAY = dateKind(format.DATE_ORDER, 10, format.numericDay);
export const MONTH = dateKind(["month", "year"], 7, (value) => `${value.slice(5, 7)}/${value.slice(0, 4)}`);

const CNPJ = /(?<!\w)[0-9A-Z]{2}\.?[0-9A-Z]{3}\.?[0-9A-Z]{3}\/?[0-9A-Z]{4}-?\d\d(?!\w)/gi;

/** Split a text into the CNPJs that it lists, whatever separates them, and the rest. */
export function cnpjsIn(text) {
  const ids = (text.match(CNPJ) ?? []).map((cnpj) => cnpj.replace(/\W/g, "").toUpperCase());
  if (!ids.length) return { ids, rest: text.trim() };
  return {
    ids,
    rest: text
      .replace(CNPJ, " ")
      .replace(/\bCNPJs?\b:?|[\s,;|]+/gi, " ")
      .trim(),
  };
}
