// The HTTP API, as documented. The cookie is the credential.

export class ApiError extends Error {
  /** `status` is 0 if the server did not answer. */
  constructor(message, status) {
    super(message);
    this.status = status;
  }
}

/** A template tag for paths: path`/entries/${id}` escapes each value. */
export const path = (parts, ...values) => String.raw(parts, ...values.map(encodeURIComponent));

export const get = (route) => send("GET", route);

export async function send(method, route, body) {
  const isFile = body instanceof Blob;
  const headers = body ? { "Content-Type": isFile ? "application/octet-stream" : "application/json" } : {};
  let response, data;
  try {
    response = await fetch(`/api${route}`, { method, headers, body: isFile ? body : JSON.stringify(body) });
    data = await response.json();
  } catch (error) {
    throw new ApiError(error.message, 0);
  }
  if (!response.ok) throw new ApiError(data.error, response.status);
  return data;
}
