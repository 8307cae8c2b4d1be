// Shows which column of a statement was read as what, and reads it again with those that the reader chooses.

import { Menu } from "../forms/fields.js";
import { h } from "../html.js";
import { note } from "../parts.js";
import { explanation } from "../problems.js";
import { t } from "../texts.js";
import { useRef, useState } from "../vendor/hooks.js";
import { named } from "../words.js";
import { canReadAgain, readStatement } from "./reading.js";

const USUAL_ROLES = ["fund", "value", "valued_on", "amount", "bought", "units", "kind", "client"];

export const columnsInWords = ({ columns }) =>
  Object.entries(columns)
    .map(([role, heading]) => t("columns.read_as", { role: named("role", role).toLowerCase(), heading }))
    .join(" · ");

/** A choice that fails stays in its menu, since it may take a second one to make the table readable. */
export function Columns({ statement, onRead }) {
  const [overrides, setOverrides] = useState(statement.overrides ?? {});
  const [problem, setProblem] = useState(null);
  const wanted = useRef();
  if (!canReadAgain(statement)) return note(t("columns.load_again"));

  async function choose(role, heading) {
    const others = Object.entries(overrides).filter(([, other]) => !heading || other !== heading);
    const next = { ...Object.fromEntries(others), [role]: heading };
    wanted.current = next;
    setOverrides(next);
    const [read, failure] = await readStatement(statement, next).then(
      (answer) => [answer],
      (error) => [null, error],
    );
    if (wanted.current !== next) return;
    setProblem(failure);
    if (read) onRead(read);
  }

  const options = [["", t("columns.none")], ...statement.headings.map((heading) => [heading, heading])];
  const menu = (role) =>
    h(Menu, {
      field: { name: `${role}-${statement.key}`, label: named("role", role), options },
      value: overrides[role] ?? statement.columns[role],
      onValue: (heading) => choose(role, heading),
    });
  const roles = new Set([...USUAL_ROLES, ...Object.keys(statement.columns), ...Object.keys(overrides)]);
  return [
    h("div.fields", [...roles].map(menu)),
    problem && h("p.callout.bad", { role: "alert" }, `${explanation(problem)} ${t("columns.not_applied")}`),
  ];
}
