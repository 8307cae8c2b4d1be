import { get, LARGEST_PAGE } from "../api.js";
import { AS_OF, choice, controls, field, FILTERS } from "../controls.js";
import { badge, card, csv, empty, fundCell, h, pager, table } from "../dom.js";
import * as format from "../format.js";
import { changed, listed } from "../route.js";
import { indicatorFormat, INDICATORS, isPercent } from "../words.js";

const PAGE = 25;
const DEFAULT_SORT = "-net_assets";
const USUAL_INDICATORS = ["return_12m", "volatility_12m", "sharpe_12m"];
const SIGNS = { ">=": "at least", "<=": "at most", ">": "above", "<": "below" };
const SORTS = {
  net_assets: "Net assets", name: "Name", management_fee: "Yearly fee", minimum_investment: "Minimum", ...INDICATORS,
};

export const heading = () => ["Funds", "Search every fund ever classed as equity, or screen the eligible ones."];

export function form() {
  const sorts = Object.entries(SORTS).flatMap(([key, name]) => [[`-${key}`, `${name} ↓`], [key, `${name} ↑`]]);
  return controls([
    { name: "q", label: "Name, manager or CNPJ", type: "search", placeholder: "Type, then Enter", maxlength: 200 },
    choice("eligible", "Show", { "": "All funds", true: "Eligible", false: "Not eligible" }),
    choice("sort", "Sort by", Object.fromEntries(sorts)),
    AS_OF,
  ], FILTERS);
}

export async function body({ query }) {
  const asked = { sort: DEFAULT_SORT, ...query };
  const page = await get("funds", { ...asked, limit: PAGE });
  const bounds = listed(query.where);
  const wanted = [...USUAL_INDICATORS, asked.sort.replace("-", ""), ...bounds.map((bound) => parts(bound)[0])];

  function sortable(key, read) {
    const arrow = { [key]: "\u00a0↑", [`-${key}`]: "\u00a0↓" }[asked.sort];
    const to = changed({ sort: asked.sort === `-${key}` ? key : `-${key}` });
    return [h("a", { href: to, id: `sort-${key}` }, SORTS[key].replace(/(\d) /, "$1\u00a0"), arrow), read];
  }
  const standing = ({ eligible, status }) =>
    !eligible && badge(status && status !== "active" ? format.words(status) : "Not eligible");
  const columns = [
    ["Fund", (fund) => [fundCell(fund), standing(fund)]],
    ...[...new Set(wanted)]
      .filter((key) => key in INDICATORS)
      .map((key) => sortable(key, (fund) => indicatorFormat(key)(fund.indicators?.[key]))),
    sortable("net_assets", (fund) => format.reais(fund.net_assets)),
    sortable("management_fee", (fund) => format.fee(fund.terms.management_fee)),
    sortable("minimum_investment", (fund) => format.reais(fund.terms.minimum_investment)),
  ];
  return card(format.plural(page.total, "fund"), {
    about: page.as_of && `Funds eligible on ${format.day(page.as_of)} have that day's figures. Terms are today's.`,
    aside: csv("funds", { ...asked, limit: LARGEST_PAGE, offset: "" }),
  },
    screener(bounds),
    page.total ? table("Funds", page.items, columns) : empty("No fund matches", "Try fewer words or filters."),
    pager(page, PAGE, query.offset),
  );
}

const parts = (bound) => bound.split(/([<>]=?)/);

function screener(bounds) {
  function onsubmit(event) {
    event.preventDefault();
    const { indicator, sign, limit } = Object.fromEntries(new FormData(event.target));
    const number = (limit / (isPercent(indicator) ? 100 : 1)).toFixed(8).replace(/\.?0+$/, "");
    location.hash = changed({ where: [...new Set([...bounds, `${indicator}${sign}${number}`])].join(",") });
  }
  function chip(bound) {
    const [indicator, sign, number] = parts(bound);
    const text = `${INDICATORS[indicator]}: ${SIGNS[sign]} ${isPercent(indicator) ? format.fee(number) : number}`;
    const without = changed({ where: bounds.filter((other) => other !== bound).join(",") });
    return h("a.badge.good", { href: without, "aria-label": `Remove ${text}` }, `${text} ×`);
  }
  const withUnits = Object.entries(INDICATORS).map(([key, name]) => [key, isPercent(key) ? `${name} (%)` : name]);
  return h("details.screener", { open: bounds.length > 0 },
    h("summary", "Screen by an indicator"),
    h("form.fields", { onsubmit },
      field(choice("indicator", "Indicator", Object.fromEntries(withUnits)), "return_12m"),
      field(choice("sign", "Comparison", SIGNS)),
      field({ name: "limit", label: "Value", type: "number", step: "any", required: true }),
      h("button.button", { id: "add-bound" }, "Add"),
    ),
    bounds.length > 0 && h("div.actions", bounds.map(chip)),
  );
}
