// Draws one view: its heading, its form, and the answer to what the form says.
//
// A view has `heading(place, answer)`, which returns [title, subtitle], and `draw(answer, place)`. It may have:
// - `load(place)`, which fetches the answer;
// - `form()`, which returns the fields and panels of a Form;
// - `useInput(mistakes, place)`, a hook for input that stays out of the address. It returns {element, value, isBlank}.
//   `load` and `draw` are given the value too, and while it is blank the page shows nothing but the element;
// - `tabTitle`, for a heading that must stay out of the browser's history;
// - `tabs(place)`, for links to the views beside it;
// - `shares`, the parameters that it has in common with other views;
// - `needsPicks`, which makes it wait for the service's first run;
// - `live`, which makes it load again whenever the service's status is read.

import { Form, mistakesNotice, useMistakes } from "./forms/form.js";
import { h } from "./html.js";
import { useAnswer } from "./loading.js";
import { restorePosition } from "./memory.js";
import { failure } from "./problems.js";
import { loading, waiting } from "./states.js";
import { t } from "./texts.js";
import { useErrorBoundary, useLayoutEffect, useMemo } from "./vendor/hooks.js";

let isFirstPage = true;

function Body(props) {
  const [error, forgetError] = useErrorBoundary();
  useLayoutEffect(() => error && forgetError(), [props.loaded]);
  return error ? failure(error) : h(Drawing, props);
}

/** The figures are drawn for the place that they answer. A new place only renews the links among them. */
function Drawing({ view, loaded, place, input }) {
  return useMemo(() => view.draw(loaded.answer, loaded.place, input), [loaded, place, input]);
}

export function Page({ place, view, service }) {
  const { status } = service;
  const mistakes = useMistakes();
  const input = view.useInput?.(mistakes, place);
  const held = view.needsPicks && !service.problem && !status?.ready;
  const load = async () => ({ place, answer: input?.isBlank ? null : await view.load?.(place, input?.value) });
  const asked = useAnswer(
    held ? null : JSON.stringify([place.key, input?.value]),
    load,
    view.live ? status : service.revision,
  );
  const [title, subtitle] = view.heading(place, asked.answer?.answer);

  useLayoutEffect(() => {
    document.title = [status?.simulated && t("badge.simulated"), view.tabTitle ?? title, "fundpick"]
      .filter(Boolean)
      .join(" · ");
  });
  useLayoutEffect(() => {
    if (!isFirstPage) restorePosition(place.key);
    isFirstPage = false;
  }, []);

  function content() {
    if (mistakes.all.length) return mistakesNotice(mistakes.all);
    if (input?.isBlank) return null;
    if (view.needsPicks && service.problem && !status?.ready && !asked.answer) return failure(service.problem);
    if (held && status) return waiting(status);
    if (asked.problem) return failure(asked.problem, asked.retry);
    return asked.answer ? h(Body, { view, loaded: asked.answer, place, input: input?.value }) : loading(asked.slow);
  }

  const busy = asked.busy && !mistakes.all.length && !(held && status);
  return [
    h(
      "header.heading",
      h("div", h(title.length > 30 ? "h1.long" : "h1", title), subtitle && h("p", subtitle)),
      view.tabs?.(place),
    ),
    input?.element,
    view.form && !input?.isBlank && h(Form, { ...view.form(), query: place.query, mistakes }),
    h("div.content", { "aria-busy": busy }, content()),
  ];
}
