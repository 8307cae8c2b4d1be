// What the browser keeps. Names carry the path, so that two services on one host keep theirs apart.

function slot(storage, name) {
  const key = `fundpick-${name}:${location.pathname}`;
  return {
    read() {
      try {
        return JSON.parse(window[storage].getItem(key));
      } catch {
        return null; // The browser may forbid storage altogether.
      }
    },
    /** Return whether the browser kept the value. */
    write(value) {
      try {
        window[storage].setItem(key, JSON.stringify(value));
        return true;
      } catch {
        return false;
      }
    },
  };
}

export const storedKey = slot("sessionStorage", "key");
export const storedChoices = slot("sessionStorage", "choices");
export const storedHeld = slot("sessionStorage", "held");
export const storedLanguage = slot("localStorage", "language");
export const storedHoldings = slot("localStorage", "holdings");
