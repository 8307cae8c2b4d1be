// The statements of a portfolio or of a book, as this browser keeps them. They never go into the address.
//
// What is kept is {statements, typed, chosen, client}: the service's readings of the files, the purchases that were
// typed, the fund that the reader chose for each unsure name, and the name for the handout.

import { useLayoutEffect, useRef, useState } from "../vendor/hooks.js";

export const NOTHING = { statements: [], typed: [], chosen: [], client: "" };

let keysMade = 0;
export const newKey = () => `${Date.now()}-${++keysMade}`;

export const isEmpty = ({ statements, typed }) => !statements.length && !typed.length;

/** Earlier releases kept a bare list of purchases. */
function opened(stored) {
  if (!Array.isArray(stored)) return stored ?? NOTHING;
  return { ...NOTHING, typed: stored.map((holding) => ({ ...holding, key: newKey() })) };
}

/**
 * `change(update, notice)` saves the fields that `update` returns. A change with a notice can be undone until the next
 * one, and `undo` puts back exactly what was there.
 */
export function useKept(slot) {
  const [state, setState] = useState(() => ({ kept: opened(slot.read()) }));
  const latest = useRef();
  latest.current = state.kept; // A file may be read after another change was made.
  // Without this, a second tab would save its older list over the newer one.
  useLayoutEffect(() => slot.watch(() => setState({ kept: opened(slot.read()) })), []);

  function change(update, notice) {
    const before = latest.current;
    const kept = { ...before, ...update(before) };
    latest.current = kept;
    setState({ kept, before, notice, isUnsaved: !slot.write(isEmpty(kept) ? null : kept) });
  }
  return { ...state, change, undo: () => change(() => state.before) };
}

export const choiceFor = (row, chosen) => row.holding && chosen.find(({ text }) => text === row.text);

/** Return the rows as a review or a book takes them. A row whose fund the reader chose becomes a holding. */
export function rowsOf({ statements, chosen }) {
  const rows = { holdings: statements.flatMap((statement) => statement.holdings), left_out: [] };
  for (const row of statements.flatMap((statement) => statement.left_out)) {
    const { reason, candidates, holding, ...sent } = row;
    const choice = choiceFor(row, chosen);
    if (choice) rows.holdings.push({ ...holding, fund: choice.id });
    else rows.left_out.push(sent);
  }
  return rows;
}

export const everyRow = ({ holdings, left_out }) => [...holdings, ...left_out];
export const clientNames = (rows) => [...new Set(rows.map((row) => row.client).filter(Boolean))];

/** Count each statement's rows that an earlier one has too. A later value of the same holding counts as a repeat. */
export function countRepeats(statements) {
  const seen = new Set();
  return statements.map((statement) => {
    const marks = everyRow(statement).map((row) => JSON.stringify([row.client, row.fund ?? row.text, row.bought]));
    const repeats = marks.filter((mark) => seen.has(mark)).length;
    for (const mark of marks) seen.add(mark);
    return repeats;
  });
}
