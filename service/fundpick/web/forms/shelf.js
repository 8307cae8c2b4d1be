// The menu of the platform's shelves. A service without any shows no such field.

import { get } from "../api.js";
import { h } from "../html.js";
import { useAnswer } from "../loading.js";
import { t } from "../texts.js";
import { Menu } from "./fields.js";

export function ShelfMenu({ field, value, onValue }) {
  const { answer } = useAnswer("shelves", () => get("shelves"));
  const shelves = answer?.items.map(({ name }) => [name, name]) ?? [];
  if (!shelves.length && !value) return null;
  return h(Menu, { field: { ...field, options: [["", t("option.any")], ...shelves] }, value, onValue });
}
