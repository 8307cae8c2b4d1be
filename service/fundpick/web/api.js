// Calls the public API. Every address is relative, so the dashboard works behind a path prefix.

import { language } from "./language.js";
import { storedKey } from "./storage.js";

export const LARGEST_PAGE = 5000;
export const MOST_COMPARED = 10;
const TIMEOUT = 30_000; // Both are in milliseconds.
const POST_TIMEOUT = 180_000; // A whole book of clients is one request.

/** A problem document of the API, or one made here for a service that does not answer. */
export class Problem extends Error {
  constructor({ type, detail, code, values, errors = [], ...extensions }) {
    super(detail);
    Object.assign(this, { kind: type.split(":").pop(), detail, code, values, errors, extensions });
  }
}

/** Return `path?query`, without the parameters that are empty. */
export function address(path, query = {}) {
  const given = new URLSearchParams(Object.entries(query).filter(([, value]) => (value ?? "") !== "")).toString();
  return given ? `${path}?${given}` : path;
}

/** Send a request, and return what `read` makes of the reply. Every failure is thrown as a Problem. */
export async function request(url, options = {}, read = (reply) => reply.json()) {
  const key = storedKey.read();
  const headers = { ...options.headers, ...(key && { "X-API-Key": key }) };
  const cancel = new AbortController();
  const timer = setTimeout(() => cancel.abort(), options.body ? POST_TIMEOUT : TIMEOUT);
  try {
    const reply = await fetch(url, { ...options, headers, signal: cancel.signal });
    if (reply.ok) return await read(reply);
    if (reply.headers.get("Content-Type") === "application/problem+json") throw new Problem(await reply.json());
    throw new Problem({ type: "unreachable", detail: `HTTP ${reply.status}` });
  } catch (error) {
    throw error instanceof Problem ? error : new Problem({ type: cancel.signal.aborted ? "timeout" : "unreachable" });
  } finally {
    clearTimeout(timer);
  }
}

export const get = (path, query) =>
  request(address(path, { ...query, format: null, language: language === "pt" ? language : null }));

export const post = (path, query, body, read) =>
  request(
    address(path, { ...query, language }),
    { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) },
    read,
  );

/** Get a list with every one of its pages. */
export async function getAll(path, query) {
  const whole = await get(path, { ...query, limit: LARGEST_PAGE });
  for (let offset = LARGEST_PAGE; offset < whole.total; offset += LARGEST_PAGE) {
    whole.items.push(...(await get(path, { ...query, limit: LARGEST_PAGE, offset })).items);
  }
  return whole;
}

/** Turn "not found" into null, for a part of a page that can do without the answer. */
export function orNothing(problem) {
  if (problem.kind === "not-found") return null;
  throw problem;
}
