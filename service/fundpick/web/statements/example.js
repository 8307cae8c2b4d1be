// A statement for a reader who has none at hand: the service's most widely held funds, with invented amounts.

import { get } from "../api.js";

const FUNDS_BY_GROUP = { cash: 4, multimarket: 2, equity: 2 };
const HEADINGS = ["CNPJ", "Valor aplicado", "Data da aplicação"];
const AMOUNTS = [80_000, 45_000, 30_000, 20_000, 25_000, 15_000, 20_000, 10_000];
const HELD_FOR = 330 * 86_400_000; // In milliseconds. A ranked fund has quotas for at least this long.

/** Return it as CSV. With `clients`, their names, each of them gets some of the funds. */
export async function exampleTable(clients) {
  const pages = await Promise.all(
    Object.entries(FUNDS_BY_GROUP).map(([group, limit]) =>
      get("funds", { group, limit, eligible: true, sort: "-shareholders" }),
    ),
  );
  const bought = new Date(Date.parse(pages.find((page) => page.as_of)?.as_of) - HELD_FOR).toJSON()?.slice(0, 10);
  const rows = pages.flatMap((page) => page.items).map((fund, at) => [fund.cnpj, AMOUNTS[at], bought]);
  const table = clients
    ? [["Cliente", ...HEADINGS], ...rows.map((row, at) => [clients[at % clients.length], ...row])]
    : [HEADINGS, ...rows];
  return table.map((row) => row.join(",")).join("\n");
}
