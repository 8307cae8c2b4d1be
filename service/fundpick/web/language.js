// The reader's language. It is fixed while the page is open, and the switch reloads the page.

import { storedLanguage } from "./storage.js";

const preferred = [storedLanguage.read(), ...navigator.languages].find((tag) => /^(en|pt)\b/.test(tag));

export const language = preferred?.slice(0, 2) ?? "en";

/** English dates follow the browser's own kind of English, and put the day first if it has none. */
export const locale = language === "pt" ? "pt-BR" : (navigator.languages.find((tag) => /^en\b/.test(tag)) ?? "en-GB");

export function switchLanguage() {
  storedLanguage.write(language === "pt" ? "en" : "pt");
  location.reload();
}
