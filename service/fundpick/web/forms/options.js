// The fields that several views share. Each is named after the API's parameter.

import * as format from "../format.js";
import { GROUPS, groupName } from "../groups.js";
import { t } from "../texts.js";
import { months } from "../words.js";
import { RankedGroupMenu, RecipeMenu } from "./models.js";
import { ShelfMenu } from "./shelf.js";
import { DAY, MONEY, WORDS, wholeNumber } from "./typed.js";

export const field = (name, rest) => ({ name, label: t(`field.${name}`), ...rest });
export const menu = (name, options, rest) => field(name, { options, ...rest });

/** Return a menu's options for these values, whose texts are `group.value` in the catalogue. */
export const options = (group, ...values) => values.map((value) => [value, t(`${group}.${value}`)]);
export const names = (...fields) => fields.flat().map((each) => each.name);

const ANY = t("option.any");
const USUAL = ["", t("option.usual")];

const GROUP_NAMES = GROUPS.map((group) => [group, groupName(group)]);

/** These choices name things of one group, so they would leave nothing of another. */
export const OF_ONE_GROUP = { recipe: "", category: "", exclude_categories: "", funds: "" };
export const GROUP = menu("group", GROUP_NAMES, { control: RankedGroupMenu, implies: () => OF_ONE_GROUP });
export const ANY_GROUP = menu("group", [["all", t("option.all_groups")], ...GROUP_NAMES]);

// Only the default model looks twelve months ahead, so choosing either one undoes the other.
export const HORIZON = menu(
  "horizon",
  ["3m", "1m", "12m"].map((horizon) => [horizon, months(horizon)]),
  { implies: (horizon) => horizon === "12m" && { recipe: "" } },
);
export const RECIPE = menu("recipe", options("recipe", "peer", "paper"), {
  control: RecipeMenu,
  hint: t("hint.recipe"),
  implies: (recipe, query) => recipe === "paper" && query.horizon === "12m" && { horizon: "" },
});
export const MODEL = [HORIZON, RECIPE];
export const AS_OF = field("as_of", { kind: DAY });
export const COUNT = field("n", { kind: wholeNumber(1, 20), placeholder: "6" });
export const ASSUMPTIONS = menu("assumptions", options("assumptions", "realistic", "paper"));

export const ORDER = [
  menu("criterion", [USUAL, ...options("criterion", "score", "low_vol_high_return", "high_return")], {
    hint: t("hint.criterion"),
  }),
  menu("diversify", [USUAL, ["true", t("option.diversify")], ["false", t("word.no")]], { hint: t("hint.diversify") }),
];

export const KEEP_WITHIN = menu(
  "keep_within",
  [
    USUAL,
    ...["0.1", "0.25", "0.5"].map((share) => [share, t("option.keep", { share: format.share(share) })]),
    ["0", t("option.keep_none")],
  ],
  { hint: t("hint.keep_within") },
);

const FILTERS = [
  menu("audience", [["", ANY], ...options("investor", "general", "qualified", "professional")]),
  field("max_minimum_investment", { kind: MONEY, placeholder: ANY }),
  field("max_days_to_redeem", { kind: wholeNumber(0, 9999), placeholder: ANY }),
  field("min_net_assets", { kind: MONEY }),
  field("category", { kind: WORDS, placeholder: "small caps, dividendos" }),
  field("exclude_categories", { kind: WORDS, placeholder: "indexados, setoriais" }),
  field("exclude_managers", { kind: WORDS, placeholder: t("option.managers") }),
  menu("include_unknown", [
    ["false", t("option.leave_out")],
    ["true", t("option.keep_in")],
  ]),
  field("shelf", { control: ShelfMenu }),
];
const FUND_LISTS = [field("funds", { most: 200 }), field("exclude_funds", { most: 200 })];
const SINGLE_STOCK = menu(
  "include_single_stock",
  [USUAL, ["true", t("option.keep_in")], ["false", t("option.leave_out")]],
  { hint: t("hint.single_stock") },
);

const CLOSED = menu("include_closed", SINGLE_STOCK.options, { hint: t("hint.closed") });
export const PICKING = [COUNT, SINGLE_STOCK, CLOSED];

export const SELECTION = names(GROUP, MODEL, ORDER, PICKING, FILTERS, FUND_LISTS, KEEP_WITHIN);

/** Who the reader is and where they buy. These follow them to every page that suggests a fund. */
export const BUYER = ["audience", "shelf"];

export const filtersPanel = (...more) => ({
  id: "filters",
  title: t("panel.filters"),
  fields: [...FILTERS, ...more.flat(), ...FUND_LISTS],
});
export const advancedPanel = (...fields) => ({ id: "advanced", title: t("panel.advanced"), fields: fields.flat() });
