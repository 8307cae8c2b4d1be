// Figures and dates, written in the reader's way. A missing one is a dash.

import { language, locale } from "./language.js";

export const MISSING = "–";

const known = (write) => (value) => (value == null ? MISSING : write(value));
const places = (digits) => ({ minimumFractionDigits: digits, maximumFractionDigits: digits });

function figure(options) {
  const format = new Intl.NumberFormat(language, { signDisplay: "negative", ...options });
  return known((value) => format.format(value).replace("-", "−"));
}

export const count = figure(places(0));
export const number = figure({ maximumFractionDigits: 6 });
export const decimal = figure(places(2));
export const fine = figure(places(3));
export const quota = figure(places(6));
export const score = figure({ ...places(3), signDisplay: "exceptZero" });
export const share = figure({ style: "percent", ...places(0) });
export const percent = figure({ style: "percent", ...places(1) });
export const fee = figure({ style: "percent", maximumFractionDigits: 2 });
export const gain = figure({ style: "percent", ...places(1), signDisplay: "exceptZero" });
export const finePercent = figure({ style: "percent", ...places(2) });
export const fineGain = figure({ style: "percent", ...places(2), signDisplay: "exceptZero" });
export const amount = figure({ ...places(2), trailingZeroDisplay: "stripIfInteger" });
export const text = known(String);

const BRL = { style: "currency", currency: "BRL" };
const compact = figure({ ...BRL, notation: "compact", maximumSignificantDigits: 3 });
const whole = figure({ ...BRL, trailingZeroDisplay: "stripIfInteger" });
export const money = figure(BRL);
export const roundMoney = figure({ ...BRL, ...places(0) });
export const moneyGain = figure({ ...BRL, signDisplay: "exceptZero" });

/** Write a fund's size or minimum, which is shortened from a million up. */
export const reais = known((value) => (Math.abs(value) < 1e6 ? whole(value) : compact(value)));

/** A day has no time zone. It is read and written as UTC, or it would move with the reader's clock. */
function dated(options) {
  const format = new Intl.DateTimeFormat(locale, { timeZone: "UTC", ...options });
  return known((iso) => format.format(new Date(iso)).replaceAll(" ", "\u00a0"));
}

const NUMERIC = { day: "2-digit", month: "2-digit", year: "numeric" };
const DAY = language === "pt" ? NUMERIC : { day: "numeric", month: "short", year: "numeric" };
const monthName = dated({ month: "short" });

export const MONTHS = Array.from({ length: 12 }, (_, at) => monthName(Date.UTC(2000, at)).replace(".", ""));
export const day = dated(DAY);
export const numericDay = dated(NUMERIC);
export const month = known(
  (iso) => `${MONTHS[iso.slice(5, 7) - 1]}${language === "pt" ? "/" : "\u00a0"}${iso.slice(0, 4)}`,
);
export const moment = dated({ ...DAY, hour: "2-digit", minute: "2-digit", hourCycle: "h23", timeZone: undefined });

/** The order in which the reader types a date, such as ["day", "month", "year"]. */
export const DATE_ORDER = new Intl.DateTimeFormat(locale, NUMERIC)
  .formatToParts()
  .map((part) => part.type)
  .filter((type) => type !== "literal");

export const cnpj = (id) => id.replace(/^(\w{2})(\w{3})(\w{3})(\w{4})(\d\d)$/, "$1.$2.$3/$4-$5");
