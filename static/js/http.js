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

  /** Whether the person has been erased, so that this browser should keep nothing of theirs. */
  get isGone() {
    return this.status === 410;
  }

  /** Whether the same request may succeed later. */
  get isPassing() {
    return this.status === 0 || this.status >= 500;
  }
}

export const csrfToken = () =>
  document.querySelector("meta[name=csrf-token]")?.getAttribute("content") ?? "";

/**
 * GET `url`, or POST `body` to it (a form as it is, anything else as JSON), and return the JSON reply.
 * @type {(url: string, body?: unknown) => Promise<any>}
 */
export const request = (url, body) => send(url, body, "json");

/** @type {(url: string, body?: unknown) => Promise<Blob>} The same, where the reply is a file. */
export const requestFile = (url, body) => send(url, body, "blob");

/**
 * @param {string} url
 * @param {unknown} body
 * @param {"json" | "blob"} kind Of the reply. A refusal is always JSON.
 * @returns {Promise<any>}
 */
async function send(url, body, kind) {
  const unreachable = document.body.dataset.unreachable ?? "";
  const isJson = body !== undefined && !(body instanceof FormData);
  const response = await fetch(url, {
    method: body === undefined ? "GET" : "POST",
    headers: {
      Accept: "application/json",
      "X-CSRFToken": csrfToken(),
      ...(isJson && { "Content-Type": "application/json" }),
    },
    body: body instanceof FormData ? body : JSON.stringify(body),
    // An upload may take any time; an answer that hangs is better sent again.
    signal: isJson ? AbortSignal.timeout(40_000) : null,
  }).catch(() => null);
  const reply = await response?.[response.ok ? kind : "json"]().catch(() => undefined);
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
