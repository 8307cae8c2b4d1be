// The public API. Every address is relative, so the dashboard works behind a path prefix.

const KEY = `fundpick-key:${location.pathname}`;
export const LARGEST_PAGE = 5000;

export class Problem extends Error {
  constructor({ type, title, detail }) {
    super(detail);
    Object.assign(this, { kind: type?.split(":").pop(), title });
  }
}

export const storedKey = () => sessionStorage.getItem(KEY);
export const storeKey = (key) => sessionStorage.setItem(KEY, key);

/** `path?query`, less the parameters that are empty. */
export function address(path, query = {}) {
  const given = new URLSearchParams(Object.entries(query).filter(([, value]) => (value ?? "") !== "")).toString();
  return given ? `${path}?${given}` : path;
}

export async function request(url) {
  const reply = await fetch(url, { headers: storedKey() ? { "X-API-Key": storedKey() } : {} }).catch(() => null);
  if (reply?.ok) return reply;
  if (reply?.headers.get("Content-Type") === "application/problem+json") throw new Problem(await reply.json());
  const detail = reply ? `A server on the way answered ${reply.status}.` : "Check your connection, and that it runs.";
  throw new Problem({ type: "unreachable", title: "The service does not answer", detail });
}

export const get = async (path, query) => (await request(address(path, { ...query, format: null }))).json();

/** A list with every one of its pages. */
export async function getAll(path, query) {
  const whole = await get(path, { ...query, limit: LARGEST_PAGE });
  for (let offset = LARGEST_PAGE; offset < whole.total; offset += LARGEST_PAGE) {
    whole.items.push(...(await get(path, { ...query, limit: LARGEST_PAGE, offset })).items);
  }
  return whole;
}

/** Null where there is no such answer, for a part of a page that can do without. */
export function orNothing(problem) {
  if (problem.kind === "not-found") return null;
  throw problem;
}
