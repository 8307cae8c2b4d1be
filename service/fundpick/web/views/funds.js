// The search for funds, and the screener.

import { get, LARGEST_PAGE } from "../api.js";
import { csv } from "../download.js";
import * as format from "../format.js";
import { Bounds, boundParts } from "../forms/bounds.js";
import { ANY_GROUP, AS_OF, field, filtersPanel, menu } from "../forms/options.js";
import { WORDS } from "../forms/typed.js";
import { groupName, indicatorCell, scaleOf } from "../groups.js";
import { h } from "../html.js";
import { badge, card, empty, fundCell, shelfBadge } from "../parts.js";
import { changed, here, listed, only } from "../route.js";
import { pager, table } from "../table.js";
import { t } from "../texts.js";
import { fundCount, INDICATORS, named } from "../words.js";

const PAGE = 25;
const DEFAULTS = { group: "all", sort: "-net_assets" };
const USUAL_INDICATORS = ["return_12m", "volatility_12m"];
const FACTS = {
  net_assets: (fund) => format.reais(fund.net_assets),
  management_fee: (fund) => format.fee(fund.terms.management_fee),
  minimum_investment: (fund) => format.reais(fund.terms.minimum_investment),
  shareholders: (fund) => format.count(fund.shareholders),
};
const SORTS = {
  ...Object.fromEntries([...Object.keys(FACTS), "name"].map((key) => [key, t(`fact.${key}`)])),
  ...INDICATORS,
};

export const shares = ["shelf"];
export const heading = () => [t("menu.funds"), t("funds.about")];

export const form = () => ({
  fields: [
    field("q", { kind: WORDS, wide: true, placeholder: t("funds.search_hint") }),
    ANY_GROUP,
    menu("eligible", [
      ["", t("funds.all")],
      ["true", t("fund.eligible")],
      ["false", t("fund.not_eligible")],
    ]),
    menu(
      "sort",
      Object.entries(SORTS).flatMap(([key, name]) => [
        [`-${key}`, `${name} ↓`],
        [key, `${name} ↑`],
      ]),
    ),
    AS_OF,
  ],
  panels: [filtersPanel(), { id: "bounds", title: t("field.where"), fields: [field("where", { control: Bounds })] }],
});

export const load = ({ query }) => get("funds", { ...DEFAULTS, ...query, limit: PAGE });

const standing = ({ group, status }) => [
  badge(groupName(group)),
  status && status !== "active" && [" ", badge(named("status", status), "warn")],
];

export function draw(page, { query }) {
  const sort = query.sort ?? DEFAULTS.sort;
  function sortable(key) {
    const arrow = { [key]: "\u00a0↑", [`-${key}`]: "\u00a0↓" }[sort];
    const to = changed({ sort: sort === `-${key}` ? key : `-${key}` });
    const read = FACTS[key] ?? ((fund) => indicatorCell(key, fund, scaleOf(fund.group)));
    return [h("a", { href: to, id: `sort-${key}` }, SORTS[key].replace(/(\d) /, "$1\u00a0"), arrow), read];
  }
  // The sorted column comes next to the names, where a phone shows it without scrolling.
  const bounded = listed(query.where).map((bound) => boundParts(bound)[0]);
  const keys = [
    sort.replace("-", ""),
    ...bounded,
    ...USUAL_INDICATORS,
    "net_assets",
    "management_fee",
    "minimum_investment",
  ];
  const columns = [
    [t("word.fund"), (fund) => [fundCell(fund, only(query, ["as_of"])), standing(fund)]],
    ...[...new Set(keys)].filter((key) => key !== "name").map(sortable),
  ];
  return card(
    [fundCount(page.total), " ", shelfBadge(query)],
    {
      about: page.as_of && t("funds.day", page),
      aside: csv("funds", { ...DEFAULTS, ...here().query, limit: LARGEST_PAGE, offset: "" }),
    },
    page.total ? table(t("menu.funds"), page.items, columns) : empty(t("funds.none"), t("funds.none_text")),
    pager(page, PAGE, query.offset),
  );
}
