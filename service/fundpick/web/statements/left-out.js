// The rows that are not reviewed, each with its reason. Where a name is unsure, the reader says which fund it is.

import * as format from "../format.js";
import { Menu } from "../forms/fields.js";
import { FundPicker, knownName } from "../forms/fund-picker.js";
import { h } from "../html.js";
import { badge, fold, quiet } from "../parts.js";
import { counted, said, t } from "../texts.js";
import { useState } from "../vendor/hooks.js";
import { choiceFor, clientNames } from "./kept.js";

const FIRST_SHOWN = 30;
const OTHER = "other";

const worth = (rows) => rows.reduce((sum, row) => sum + (row.value ?? 0), 0);
const candidateName = ({ id, name }) => [name, format.cnpj(id)].filter(Boolean).join(" · ");

function FundChoice({ at, row, choice, onChoice }) {
  const [isSearching, setSearching] = useState(false);
  const [mistake, onMistake] = useState(null);
  const funds = new Map([...row.candidates, choice].filter(Boolean).map((fund) => [fund.id, fund]));
  const options = [
    ["", t("left_out.leave")],
    ...[...funds.values()].map((fund) => [fund.id, candidateName(fund)]),
    [OTHER, t("left_out.other")],
  ];
  function onValue(id) {
    setSearching(id === OTHER);
    if (id !== OTHER) onChoice(id && (funds.get(id) ?? { id, name: knownName(id) }));
  }
  const field = { name: `which-${at}`, label: t("left_out.which", row), wide: true, options };
  const search = { name: `search-${at}`, label: t("field.q"), most: 1 };
  return h(
    "div.fields",
    h(Menu, { field, value: isSearching ? OTHER : choice?.id, onValue }),
    isSearching && h(FundPicker, { field: search, value: "", onValue, mistake, onMistake }),
  );
}

function whereFrom(rows) {
  const [{ line, sheet }] = rows;
  const clients = clientNames(rows);
  const whose = clients.length > 1 ? counted("count.clients", clients.length) : clients[0];
  const lines = rows.length > 1 ? counted("count.rows", rows.length) : t("left_out.line", { line });
  return [whose, rows.length === 1 && sheet, lines].filter(Boolean).join(" · ");
}

/** Rows with one name and reason are shown together, so that one choice settles the name for a whole book. */
export function LeftOut({ store: { kept, change } }) {
  const [showsAll, setShowsAll] = useState(false);
  const rows = kept.statements.flatMap((statement) => statement.left_out);
  if (!rows.length) return null;
  const alike = Map.groupBy(rows, (row) => JSON.stringify([row.text, said(row.reason), Boolean(row.holding)]));
  const isUnsure = ([row]) => Boolean(row.holding && row.candidates.length);
  const groups = [...alike.values()].sort((one, other) => isUnsure(other) - isUnsure(one) || worth(other) - worth(one));
  const left = rows.filter((row) => !choiceFor(row, kept.chosen));
  const unsettled = groups.filter((group) => isUnsure(group) && !choiceFor(group[0], kept.chosen)).length;

  function entry(group, at) {
    const [row] = group;
    const choice = choiceFor(row, kept.chosen);
    const onChoice = (fund) =>
      change(({ chosen }) => ({
        chosen: [...chosen.filter(({ text }) => text !== row.text), ...(fund ? [{ ...fund, text: row.text }] : [])],
      }));
    const hasValue = group.some((each) => each.value != null);
    return h(
      "li",
      h("p", h("b", row.text || format.MISSING), h("span.nowrap", format.money(hasValue ? worth(group) : null))),
      h("small", `${whereFrom(group)} · ${choice ? t("left_out.chosen") : said(row.reason)}`),
      row.holding && h(FundChoice, { key: row.text, at, row, choice, onChoice }),
      !row.holding && row.candidates.map((fund) => h("small", candidateName(fund))),
    );
  }

  const title = [
    left.length ? counted("left_out.title", left.length, { value: worth(left) }) : t("left_out.all_chosen"),
    unsettled > 0 && badge(counted("left_out.unsure", unsettled), "warn"),
  ];
  const shown = showsAll ? groups : groups.slice(0, FIRST_SHOWN);
  return fold({ id: `left out of ${kept.statements[0].key}`, title, open: unsettled > 0 }, () => [
    h("ul.left-out", shown.map(entry)),
    shown.length < groups.length && quiet(t("word.show_all", { count: groups.length }), () => setShowsAll(true)),
  ]);
}
