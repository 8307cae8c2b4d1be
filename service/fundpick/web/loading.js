// Loads answers for components, without ever showing one as the answer to another question.

import { get } from "./api.js";
import { released } from "./press.js";
import { useEffect, useLayoutEffect, useReducer, useState } from "./vendor/hooks.js";
import { createContext } from "./vendor/preact.js";

const SLOW = 3000; // All three are in milliseconds.
const BUSY_POLL = 2000;
const IDLE_POLL = 60_000;
const MOST_RECENT = 60;
const PASSING_PROBLEMS = ["not-ready", "unreachable", "database-unavailable", "busy"];

/** The answers of the last few pages, with which Back draws a page at once while it asks again. */
const recent = new Map();

export const isPassing = (problem) => PASSING_PROBLEMS.includes(problem?.kind);

function keep(state) {
  recent.delete(state.key);
  if (!state.problem) recent.set(state.key, state);
  if (recent.size > MOST_RECENT) recent.delete(recent.keys().next().value);
}

/**
 * Call `load` whenever `key` or `revision` changes, unless the key is null.
 * While `busy`, the answer is still that of the key before. It is dropped once the wait is `slow`.
 */
export function useAnswer(key, load, revision) {
  const [state, setState] = useState(() => recent.get(key) ?? {});
  const [attempt, askAgain] = useReducer((count) => count + 1, 0);
  useLayoutEffect(() => {
    if (key === null) return;
    let wanted = true;
    let timer = setTimeout(() => setState((shown) => (shown.key === key ? shown : { slow: true })), SLOW);
    (async () => {
      const next = await load().then(
        (answer) => ({ key, answer }),
        (problem) => ({ key, problem }),
      );
      await released();
      if (!wanted) return;
      clearTimeout(timer);
      if (isPassing(next.problem)) timer = setTimeout(askAgain, BUSY_POLL);
      keep(next);
      setState(next);
    })();
    return () => {
      wanted = false;
      clearTimeout(timer);
    };
  }, [key, attempt, revision]);

  function retry() {
    setState({});
    askAgain();
  }
  return { ...state, busy: state.key !== key, retry };
}

/** Hands the service's status to any component. */
export const Status = createContext();

const answersOf = (status) => JSON.stringify([status.last_update?.id, status.groups]);
const hasNews = (before, now) => Boolean(before) && answersOf(before) !== answersOf(now);

/**
 * Follow the service's status: often while it works or fails, seldom while it rests, and never in a hidden tab.
 * `revision` grows whenever the service has newer answers.
 */
export function useStatus() {
  const [state, setState] = useState({ revision: 0 });
  const read = () =>
    get("status")
      .finally(released)
      .then(
        (status) =>
          setState((before) => ({ status, revision: before.revision + Number(hasNews(before.status, status)) })),
        (problem) => setState((before) => ({ ...before, problem })),
      );
  useEffect(() => {
    const { status, problem } = state;
    if (problem?.kind === "unauthorized") return;
    if (!status && !problem) return void read();
    const resting = !problem && status.ready && !status.running;
    const timer = setTimeout(
      () => (document.hidden ? setState({ ...state }) : read()),
      resting ? IDLE_POLL : BUSY_POLL,
    );
    return () => clearTimeout(timer);
  }, [state]);
  return state;
}
