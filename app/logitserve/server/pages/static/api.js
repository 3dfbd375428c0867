// Calling the service. Paths are relative to this file, so a path prefix needs no setting.
// From another site, set SERVICE to the service's address and allow the site with --cors-origins.
const SERVICE = new URL("..", import.meta.url);

let key = "";

export const apiKey = () => key;

export function setApiKey(value) {
  key = value.trim();
}

/** An error answer. `problem` is its body: status, code, detail and, for a 422, errors. */
export class ApiError extends Error {
  constructor(problem) {
    super(problem.detail);
    this.problem = problem;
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
    signal,
  });
  const answer = await response.json();
  if (!response.ok) throw new ApiError(answer);
  return answer;
}

export const modelPath = (name) => `models/${encodeURIComponent(name)}`;

/** Runs one piece of work at a time: a new one cancels the last, so a late answer never shows. */
export function latestOnly(onError) {
  let current;
  return async (work = () => {}) => {
    current?.abort();
    const { signal } = (current = new AbortController());
    const ask = async (path, body) => {
      const answer = await call(path, body, signal);
      signal.throwIfAborted();
      return answer;
    };
    try {
      await work(ask);
    } catch (error) {
      if (!signal.aborted) onError(error);
    }
  };
}
