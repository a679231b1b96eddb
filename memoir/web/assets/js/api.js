// The HTTP API, as documented. The cookie is the credential.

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
    response = await fetch(`/api${route}`, { method, headers, body: isFile ? body : JSON.stringify(body) });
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
