// Draws the view that the address names.
//
// A view module exports `heading(place)`, `body(place, status)` and optionally `form(place)`. `shares` names the
// parameters that it takes over from the view before, and `needsPicks` makes it wait for the first run.

import { get, Problem } from "./api.js";
import { fill, h, refresh } from "./dom.js";
import { here, href, only } from "./route.js";
import { askForKey, banners, failure, waiting } from "./states.js";
import * as avoid from "./views/avoid.js";
import * as backtest from "./views/backtest.js";
import * as evidence from "./views/evidence.js";
import * as fund from "./views/fund.js";
import * as funds from "./views/funds.js";
import * as model from "./views/model.js";
import * as operations from "./views/operations.js";
import * as picks from "./views/picks.js";
import * as portfolios from "./views/portfolios.js";

const SECTIONS = { picks, avoid, portfolios, backtest, evidence, funds, operations };
const WITH_SUBJECT = { funds: fund, models: model, backtest };
const NOWHERE = {
  heading: () => ["Not found"],
  body: () => Promise.reject(new Problem({ type: "not-found", title: "No such page", detail: "Choose one above." })),
};
const PASSING_PROBLEMS = ["not-ready", "unreachable", "database-unavailable", "busy"];
const BUSY_POLL = 2000; // milliseconds
const IDLE_POLL = 60_000;

const main = document.querySelector("main");
const links = Object.keys(SECTIONS).map((name) => h("a", name));
const [head, options, content] = [h("header.heading"), h("div"), h("div.content")];
let status;
let drawn = {}; // the path on show, and whether it waits for something that a later status may bring
let turn = 0;
let timer;

const own = (views, name) => (Object.hasOwn(views, name) ? views[name] : NOWHERE);
const viewAt = (place) => own(place.subject ? WITH_SUBJECT : SECTIONS, place.view);

function setHeading(title, about) {
  fill(head, h(title.length > 30 ? "h1.long" : "h1", title), about && h("p", about));
  document.title = `${status?.simulated ? "Simulated · " : ""}${title} · fundpick`;
}

/** The navigation, heading and form, which need no answer. */
function drawFrame() {
  const place = here();
  const [view, moved, focused] = [viewAt(place), place.path !== drawn.path, document.activeElement.id];
  const section = place.view === "models" ? "operations" : place.view;
  Object.entries(SECTIONS).forEach(([name, { shares = [] }], at) => {
    links[at].href = href(name, only(place.query, shares));
    links[at].setAttribute("aria-current", name === section ? "page" : "false");
  });
  if (!head.isConnected) fill(main, head, options, content);
  if (moved) {
    setHeading(...view.heading(place));
    fill(content, h("div.card.loading", "Loading…"));
    scrollTo(0, 0);
    if (drawn.path !== undefined) main.focus({ preventScroll: true });
  }
  if (options.querySelector("form")?.dataset.shows !== location.hash) fill(options, view.form?.(place));
  document.getElementById(focused)?.focus({ preventScroll: true });
  drawn = { path: place.path };
}

async function drawBody({ unasked } = {}) {
  const [place, mine] = [here(), ++turn];
  const view = viewAt(place);
  let body, heading, problem;
  try {
    if (!status) await readStatus();
    heading = view.heading(place);
    if (view.needsPicks && !status.ready) throw new Problem({ type: "not-ready" });
    body = await view.body({ ...place, retitle: (...parts) => (heading = parts) }, status);
  } catch (error) {
    problem = error;
    if (!(error instanceof Problem)) console.error(error);
  }
  if (mine !== turn) return; // the reader has moved on
  content.ariaBusy = "false";
  drawn.waits = problem ? PASSING_PROBLEMS.includes(problem.kind) : view.live;
  if (problem?.kind === "unauthorized") {
    drawn = {};
    return fill(main, askForKey(draw)).querySelector("input").focus();
  }
  if (problem) body = problem.kind === "not-ready" ? waiting(status, problem.message) : failure(problem, draw);
  if (heading) setHeading(...heading);
  const focused = document.activeElement.id;
  if (unasked) refresh(content, body);
  else fill(content, body);
  document.getElementById(focused)?.focus({ preventScroll: true });
  poll();
}

function draw() {
  drawFrame();
  content.ariaBusy = "true";
  drawBody();
}

async function readStatus() {
  status = await get("status");
  refresh(document.getElementById("banners"), banners(status));
}

/** Redraws a view that is waiting, or that newer data has overtaken. */
function poll() {
  const answers = () => JSON.stringify([status?.last_update?.id, status?.models]);
  clearTimeout(timer);
  timer = setTimeout(async () => {
    const before = answers();
    if (!document.hidden) await readStatus().catch(() => null); // a view reports its own failure when next drawn
    if (head.isConnected && !document.hidden && (drawn.waits || answers() !== before)) drawBody({ unasked: true });
    else poll();
  }, status?.running || (drawn.waits && !viewAt(here()).live) ? BUSY_POLL : IDLE_POLL);
}

fill(document.querySelector("nav"), links);
document.getElementById("skip").onclick = () => main.focus();
addEventListener("hashchange", draw);
draw();
