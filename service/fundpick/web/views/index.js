// Which view each path shows. A path that is not here, such as a fund's with more after its id, is "no such page".

import { h } from "../html.js";
import { empty } from "../parts.js";
import { t } from "../texts.js";
import * as avoid from "./avoid.js";
import { BACKTESTS } from "./backtest.js";
import * as client from "./client.js";
import * as clients from "./clients.js";
import * as compare from "./compare.js";
import * as evidence from "./evidence.js";
import * as fund from "./fund.js";
import * as funds from "./funds.js";
import * as holdings from "./holdings.js";
import * as home from "./home.js";
import * as model from "./model.js";
import * as operations from "./operations.js";
import * as picks from "./picks.js";
import * as portfolios from "./portfolios.js";

export const MENU = ["holdings", "clients", "picks", "funds", "compare", "backtest", "evidence", "operations"];

const VIEWS = { home, picks, avoid, portfolios, holdings, clients, funds, compare, evidence, operations, ...BACKTESTS };
const SECTIONS = { avoid: "picks", portfolios: "picks", models: "operations" };
const NOWHERE = {
  heading: () => [t("nowhere.heading")],
  draw: () => h("div.card", empty(t("nowhere.title"), t("nowhere.text"))),
};

export const sectionOf = (place) => SECTIONS[place.view] ?? place.view;

export function viewAt(path) {
  if (Object.hasOwn(VIEWS, path)) return VIEWS[path];
  if (/^funds\/[\w.-]+(\/\w{4}-?\d\d)?$/.test(path)) return fund; // A masked CNPJ has a slash of its own.
  if (/^clients\/\d+$/.test(path)) return client;
  return /^models\/[\w.-]+$/.test(path) ? model : NOWHERE;
}
