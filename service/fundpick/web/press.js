// Keeps the page still while a button of the mouse is down. A link that moved from under it would lose the click.

import { useEffect, useReducer, useRef } from "./vendor/hooks.js";

const LONGEST_PRESS = 1000; // A menu or a drag may swallow the release, so a press ends after this many milliseconds.

let press = null;

function begin() {
  const own = new Promise((resolve) => {
    addEventListener("mouseup", () => setTimeout(resolve), { once: true });
    setTimeout(resolve, LONGEST_PRESS);
  }).then(() => {
    if (press === own) press = null;
  });
  press = own;
}

addEventListener("mousedown", begin, { capture: true });

/** Return something to await until the press is over. */
export const released = () => press;

/** Put off the click that is under way until `work` is done and drawn, so that the click acts on its result. */
export function holdClick(work) {
  if (!press) return;
  function hold(event) {
    const target = event.target.closest("a, button");
    if (!target) return;
    event.preventDefault();
    event.stopPropagation();
    work.then(() => setTimeout(() => target.isConnected && target.click()));
  }
  addEventListener("click", hold, { capture: true, once: true });
  press.then(() => removeEventListener("click", hold, { capture: true }));
}

/** Return the value, or during a press the one from before it. */
export function useSteady(value) {
  const shown = useRef(value);
  const [, redraw] = useReducer((count) => count + 1, 0);
  if (!press) shown.current = value;
  useEffect(() => {
    if (shown.current !== value) Promise.resolve(press).then(redraw);
  });
  return shown.current;
}
