// Sorts the rows of an adviser's statements by client.

import { clientNames, everyRow, rowsOf } from "./kept.js";

const MAX_NAME_LENGTH = 200;

/**
 * A file that names no client is one client's, and its name is taken for theirs. Two files with one name may be two
 * people's, so a number tells the later one apart, as an account would.
 */
export function ownedStatements(statements) {
  const uses = new Map();
  return statements.map((statement) => {
    if (clientNames(everyRow(statement)).length) return statement;
    const client = statement.name.replace(/\.\w+$/, "").slice(0, MAX_NAME_LENGTH);
    uses.set(client, (uses.get(client) ?? 0) + 1);
    const owner = uses.get(client) > 1 ? { client, account: String(uses.get(client)) } : { client };
    const own = (row) => ({ ...row, ...owner, ...(row.holding && { holding: { ...row.holding, ...owner } }) });
    return { ...statement, holdings: statement.holdings.map(own), left_out: statement.left_out.map(own) };
  });
}

export const bookOf = (kept) => rowsOf({ ...kept, statements: ownedStatements(kept.statements) });

export const clientKey = ({ client, account }) => JSON.stringify([client || null, account || null]);

/** Return each client's rows by their key. An address names a client by their `number`, and never by their name. */
export function byClient(rows) {
  const clients = new Map();
  for (const kind of ["holdings", "left_out"]) {
    for (const row of rows[kind]) {
      const key = clientKey(row);
      if (!clients.has(key)) clients.set(key, { number: clients.size + 1, rows: { holdings: [], left_out: [] } });
      clients.get(key).rows[kind].push(row);
    }
  }
  return clients;
}
