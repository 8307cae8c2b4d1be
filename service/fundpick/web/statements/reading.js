// Has the service read a statement, since it knows how brokers and spreadsheets write their tables.

import { request } from "../api.js";
import { language } from "../language.js";

/** The files are kept only while the page is open, so that one can be read again with other columns. */
const bodies = new Map();

export const holdBody = (key, body) => bodies.set(key, body);
export const canReadAgain = ({ key }) => bodies.has(key);

const withoutNulls = (row) => Object.fromEntries(Object.entries(row).filter(([, value]) => value !== null));

/** `overrides` gives a column's heading by its role, or "" for none. */
export async function readStatement({ key, name, isExample }, overrides = {}) {
  const columns = Object.entries(overrides).map(([role, heading]) => [`${role}_column`, heading]);
  const reply = await request(`holdings?${new URLSearchParams([["language", language], ...columns])}`, {
    method: "POST",
    headers: { "Content-Type": "application/octet-stream" },
    body: bodies.get(key),
  });
  return { ...reply, holdings: reply.holdings.map(withoutNulls), key, name, isExample, overrides };
}
