// The choice between the default model and the paper's. A service that runs only one offers no such choice.

import { h } from "../html.js";
import { Status } from "../loading.js";
import { useContext } from "../vendor/hooks.js";
import { Menu } from "./fields.js";

/** Show the children if the service runs several recipes, or if the address has `chosen` one anyway. */
export function IfSeveralRecipes({ chosen, children }) {
  const recipes = new Set(useContext(Status)?.models.map((model) => model.recipe));
  return (recipes.size > 1 || Boolean(chosen)) && children;
}

export const RecipeMenu = (props) => h(IfSeveralRecipes, { chosen: props.value }, h(Menu, props));
