// The choices of a group and of a recipe, which depend on the models that the service runs.

import { h } from "../html.js";
import { Status } from "../loading.js";
import { t } from "../texts.js";
import { useContext } from "../vendor/hooks.js";
import { Menu } from "./fields.js";

/** Show the children if the service runs several recipes for the group, or if the address has `chosen` one anyway. */
export function IfSeveralRecipes({ chosen, group = "equity", children }) {
  const models = useContext(Status)?.groups.find((each) => each.group === group)?.models ?? [];
  return (new Set(models.map((model) => model.recipe)).size > 1 || Boolean(chosen)) && children;
}

export const RecipeMenu = (props) =>
  h(IfSeveralRecipes, { chosen: props.value, group: props.query.group }, h(Menu, props));

/** A group that is not ranked can still be chosen, since the answer then says why. */
export function RankedGroupMenu({ field, ...props }) {
  const ranked = useContext(Status)?.groups.map((each) => each.group);
  const options = field.options.map(([group, name]) => [
    group,
    !ranked || ranked.includes(group) ? name : t("option.not_ranked", { group: name }),
  ]);
  return h(Menu, { ...props, field: { ...field, options } });
}
