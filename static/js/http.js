/** Requests to the server. */

export class RequestError extends Error {
  /**
   * @param {string} message A sentence to show, in the page's language.
   * @param {number} status 0 if the server was not reached.
   */
  constructor(message, status) {
    super(message);
    this.status = status;
  }

  /** Whether the same request may succeed later. */
  get isPassing() {
    return this.status === 0 || this.status >= 500;
  }
}

export const csrfToken = () =>
  document.querySelector("meta[name=csrf-token]")?.getAttribute("content") ?? "";

/**
 * GET `url`, or POST `body` to it as JSON, and return the JSON reply.
 * @param {string} url
 * @param {unknown} [body]
 * @returns {Promise<any>}
 */
export async function request(url, body) {
  const unreachable = document.body.dataset.unreachable ?? "";
  const posting = body !== undefined;
  const response = await fetch(url, {
    method: posting ? "POST" : "GET",
    headers: {
      Accept: "application/json",
      ...(posting && { "Content-Type": "application/json", "X-CSRFToken": csrfToken() }),
    },
    body: posting ? JSON.stringify(body) : null,
    signal: AbortSignal.timeout(40_000),
  }).catch(() => null);
  const reply = await response?.json().catch(() => undefined);
  if (!response || reply === undefined)
    throw new RequestError(unreachable, response?.ok ? 0 : (response?.status ?? 0));
  if (!response.ok) throw new RequestError(reply.error ?? unreachable, response.status);
  return reply;
}

/** A key that makes a retried submission count once. `randomUUID` is missing on plain HTTP. */
export function submissionKey() {
  const bytes = crypto.getRandomValues(new Uint8Array(16));
  return Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("");
}
