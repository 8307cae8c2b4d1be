// Figures as text. One that is missing is a dash.

const MISSING = "–";
export const MONTHS = "Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec".split(" ");

const known = (write) => (value) => (value == null ? MISSING : write(value));

function figure(options) {
  const format = new Intl.NumberFormat("en-US", { signDisplay: "negative", ...options });
  return known((value) => format.format(value).replace("-", "−"));
}

const places = (digits) => ({ minimumFractionDigits: digits, maximumFractionDigits: digits });

export const count = figure(places(0));
export const decimal = figure(places(2));
export const fine = figure(places(3));
export const quota = figure(places(6));
export const score = figure({ ...places(3), signDisplay: "exceptZero" });
export const share = figure({ style: "percent", ...places(0) });
export const percent = figure({ style: "percent", ...places(1) });
export const fee = figure({ style: "percent", maximumFractionDigits: 2 });
export const gain = figure({ style: "percent", ...places(1), signDisplay: "exceptZero" });

const compact = figure({ notation: "compact", maximumSignificantDigits: 3 });
const exact = figure({ maximumFractionDigits: 2 });
export const reais = known((value) => `R$\u00a0${Math.abs(value) < 1e6 ? exact(value) : compact(value)}`);
export const days = known((value) => plural(value, "day"));
export const plural = (number, noun) => `${count(number)} ${noun}${number === 1 ? "" : "s"}`;
export const text = known(String);
export const yesNo = known((value) => (value ? "Yes" : "No"));
export const range = (write, ends) => (ends ? `${write(ends[0])} to ${write(ends[1])}` : MISSING);
export const words = known((name) => name[0].toUpperCase() + name.slice(1).replaceAll("_", " "));

// Days are read as text: through Date they would move with the reader's time zone.
export const month = known((iso) => `${MONTHS[iso.slice(5, 7) - 1]}\u00a0${iso.slice(0, 4)}`);
export const day = known((iso) => `${Number(iso.slice(8, 10))}\u00a0${month(iso)}`);
export const moment = known((time) => {
  const iso = new Date(time).toISOString();
  return `${day(iso)},\u00a0${iso.slice(11, 16)}\u00a0UTC`;
});
