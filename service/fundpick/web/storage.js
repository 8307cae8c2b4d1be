// What the browser keeps. Names carry the path, so that two services on one host keep theirs apart.

function slot(storage, name) {
  const key = `fundpick-${name}:${location.pathname}`;
  let unsaved = null; // The browser may be full, or forbid storage altogether. The value then lasts as long as the page.
  return {
    read() {
      try {
        return unsaved ?? JSON.parse(window[storage].getItem(key));
      } catch {
        return null;
      }
    },
    /** Return whether the browser kept the value. Null leaves no trace, and an older value never outlives a newer. */
    write(value) {
      try {
        window[storage].removeItem(key);
        if (value !== null) window[storage].setItem(key, JSON.stringify(value));
        unsaved = null;
        return true;
      } catch {
        unsaved = value;
        return false;
      }
    },
    /** Call `follow` whenever another tab changes the value. Return a function that stops this. */
    watch(follow) {
      const listener = (event) => [key, null].includes(event.key) && follow();
      addEventListener("storage", listener);
      return () => removeEventListener("storage", listener);
    },
  };
}

export const storedKey = slot("sessionStorage", "key");
export const storedChoices = slot("sessionStorage", "choices");
export const storedHeld = slot("localStorage", "held");
export const storedLanguage = slot("localStorage", "language");
export const storedHoldings = slot("localStorage", "holdings");
export const storedBook = slot("localStorage", "book");
