// Calling the service. Paths are relative to this file, so a path prefix needs no setting.
// From another site, set SERVICE to the service's address and allow the site with --cors-origins.
const SERVICE = new URL("..", import.meta.url);
const KEY_SLOT = `logitserve key for ${SERVICE}`;

/** An accepted key lasts as long as the tab. A browser may deny a frame all storage. */
function withStorage(use) {
  try {
    return use(sessionStorage);
  } catch {
    return null;
  }
}

let key = withStorage((storage) => storage.getItem(KEY_SLOT)) ?? "";

export const apiKey = () => key;

export function setApiKey(value) {
  key = value.trim();
}

/** An error answer: its status, its code and, for a 422, the errors of each field. */
export class ApiError extends Error {
  constructor({ status, code, detail, errors = [] }) {
    super(detail);
    Object.assign(this, { status, code, errors });
  }
}

export async function call(path, body, signal) {
  const response = await fetch(new URL(path, SERVICE), {
    method: body ? "POST" : "GET",
    headers: {
      ...(body && { "Content-Type": "application/json" }),
      ...(key && { Authorization: `Bearer ${key}` }),
    },
    body: body && JSON.stringify(body),
    // A browser queues a cacheable request behind an equal one, even one that hangs.
    cache: "no-store",
    signal,
  });
  const answer = await response.json();
  if (response.status === 401) withStorage((storage) => storage.removeItem(KEY_SLOT));
  if (!response.ok) throw new ApiError(answer);
  if (key) withStorage((storage) => storage.setItem(KEY_SLOT, key));
  return answer;
}

export const modelPath = (name) => `models/${encodeURIComponent(name)}`;
