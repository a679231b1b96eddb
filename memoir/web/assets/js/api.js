// The HTTP API, as documented. The credential is the cookie together with a key, which the page is given when it is opened.

const given = new URLSearchParams(location.search).get("key");
if (given) {
  localStorage.setItem("key", given);
  history.replaceState(null, "", `/${location.hash}`);
}

/** The address with the key. It is in the query, since a picture or an event stream can send no header. */
export const signed = (address) => `${address}${address.includes("?") ? "&" : "?"}key=${localStorage.getItem("key")}`;

export class ApiError extends Error {
  /** From the body of a failure. `status` is 0 if the server did not answer. */
  constructor({ error, code, details }, status) {
    super(error);
    Object.assign(this, { code, details, status });
  }
}

/** A template tag for paths: path`/entries/${id}` escapes each value. */
export const path = (parts, ...values) => String.raw(parts, ...values.map((value) => encodeURIComponent(String(value).toWellFormed())));

export const get = (route) => request("GET", route);

/** A request that changes something. Its success is announced as the window's event `written`. */
export async function send(method, route, body) {
  const data = await request(method, route, body);
  dispatchEvent(new Event("written"));
  return data;
}

export async function request(method, route, body) {
  const isFile = body instanceof Blob;
  const headers = body ? { "Content-Type": isFile ? "application/octet-stream" : "application/json" } : {};
  let response, data;
  try {
    response = await fetch(signed(`/api${route}`), { method, headers, body: isFile ? body : JSON.stringify(body) });
    data = await response.json();
  } catch (error) {
    throw new ApiError({ error: error.message, code: "offline" }, 0);
  }
  if (!response.ok) throw new ApiError(data, response.status);
  return data;
}

/** Makes `load` run one at a time, and once more if it was called meanwhile: a queue would fall behind the typing. */
export function oneAtATime(load) {
  let running = null;
  let isStale = false;
  async function run() {
    try {
      while (isStale) {
        isStale = false;
        await load();
      }
    } finally {
      running = null;
    }
  }
  return () => {
    isStale = true;
    return (running ??= run());
  };
}
