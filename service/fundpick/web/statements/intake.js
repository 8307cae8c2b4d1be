// Takes statements in: dropped anywhere on the page, chosen as files, or pasted.

import { Action } from "../download.js";
import { h } from "../html.js";
import { action, note } from "../parts.js";
import { explanation } from "../problems.js";
import { t } from "../texts.js";
import { useEffect, useRef, useState } from "../vendor/hooks.js";
import { Columns } from "./columns.js";
import { newKey } from "./kept.js";
import { holdBody, readStatement } from "./reading.js";

/** Return whether files are being dragged over the page. Left alone, the browser would open a dropped one. */
function useDroppedFiles(onFiles) {
  const [isOver, setOver] = useState(false);
  useEffect(() => {
    function follow(event) {
      if (!event.dataTransfer?.types.includes("Files")) return;
      event.preventDefault();
      setOver(event.type === "dragover");
      if (event.type === "drop") onFiles([...event.dataTransfer.files]);
    }
    const listening = new AbortController();
    for (const type of ["dragover", "dragleave", "drop"]) addEventListener(type, follow, { signal: listening.signal });
    return () => listening.abort();
  }, []);
  return isOver;
}

/**
 * Return the `controls`, and a `report` of the progress and of the files that were refused.
 * `onRead` gets the statements that were read together. `example()` makes the text of one to try.
 */
export function useIntake({ prompt, example, onRead }) {
  const [{ progress, refused = [] }, setState] = useState({});
  const pasted = useRef();
  const latest = useRef();
  latest.current = { progress, onRead };

  /** Each source is {name, body}. Return whether all could be read. */
  async function read(sources) {
    if (latest.current.progress) return false;
    const [statements, failed] = [[], []];
    for (const { body, ...about } of sources) {
      const source = { ...about, key: newKey() };
      setState({ progress: t("statement.reading", source) });
      holdBody(source.key, body);
      await readStatement(source).then(
        (statement) => statements.push(statement),
        (problem) => failed.push({ ...source, problem }),
      );
    }
    setState({ refused: failed });
    if (statements.length) latest.current.onRead(statements);
    return !failed.length;
  }

  const readFiles = (files) => read(files.map((file) => ({ name: file.name, body: file })));
  const readExample = async () => read([{ name: t("statement.example"), body: await example(), isExample: true }]);
  const isOver = useDroppedFiles(readFiles);

  async function readPasted() {
    const box = pasted.current;
    if (!box.value.trim()) return box.focus();
    if (await read([{ name: t("statement.pasted"), body: box.value }])) box.value = "";
  }

  function onChange({ target }) {
    readFiles([...target.files]);
    target.value = ""; // This lets the same file be chosen again once it is corrected.
  }

  function refusal({ problem, ...source }) {
    function onCorrected(statement) {
      setState({ refused: refused.filter(({ key }) => key !== source.key) });
      onRead([statement]);
    }
    const { headings = [], columns = {} } = problem.extensions ?? {};
    return h(
      "div.callout.bad",
      { key: source.key, role: "alert" },
      h("p", h("strong", t("statement.refused", source)), " ", explanation(problem)),
      headings?.length > 0 && h(Columns, { statement: { ...source, headings, columns }, onRead: onCorrected }),
    );
  }

  const controls = h(
    "div.intake",
    h(
      isOver ? "div.drop.over" : "div.drop",
      h("strong", prompt),
      h(
        "div.actions",
        h(
          "label.button.primary",
          t("statement.choose"),
          h("input.unseen", { type: "file", multiple: true, accept: ".csv,.txt,.tsv,.xlsx", onChange }),
        ),
        h(Action, { label: t("statement.try_example"), run: readExample }),
      ),
      h("small", t("statement.formats")),
    ),
    h(
      "div",
      h("label", { for: "pasted" }, t("statement.paste")),
      h("textarea", { id: "pasted", ref: pasted, rows: 3, placeholder: t("statement.paste_example") }),
      action(t("statement.read_pasted"), readPasted),
    ),
  );
  return {
    controls,
    report: [h("div.progress", { role: "status" }, progress && note(progress)), refused.map(refusal)],
  };
}
