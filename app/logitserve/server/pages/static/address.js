// The state, kept in the address. Entries go in the fragment, which a browser sends to no server.
// The page's own keys start with "_", so an input's name that does gets a second one.
const BURST = 20;

let recentWrites = 0;
let delayedWrite;

/** Where a part is null, the model's default applies. */
export function readAddress() {
  const saved = new URLSearchParams(location.hash.includes("=") ? location.hash.slice(1) : "");
  const entries = [...saved]
    .filter(([key]) => !/^_(?!_)/.test(key))
    .map(([key, entry]) => [key.replace(/^_/, ""), entry]);
  return {
    name: new URLSearchParams(location.search).get("model"),
    entries: entries.length || saved.has("_version") ? new Map(entries) : null,
    examples: new Set(saved.getAll("_example")),
    firstVersion: saved.get("_version"),
    goal: saved.get("_goal"),
    axes: saved.has("_axis") ? saved.getAll("_axis") : null,
    lastEdited: null,
  };
}

export function addressOf({ entries, examples, goal, axes }, model, names) {
  const saved = new URLSearchParams();
  if (entries) {
    const given = model.inputs.map(({ name }) => name).filter((name) => entries.has(name));
    for (const name of given) saved.append(name.replace(/^_/, "__"), entries.get(name));
    for (const name of given) if (examples.has(name)) saved.append("_example", name);
    saved.append("_version", model.version);
  }
  if (goal !== null) saved.append("_goal", goal);
  for (const name of axes ?? []) saved.append("_axis", name);
  const address = new URL(location.href);
  if (names.length > 1) address.searchParams.set("model", model.model);
  address.hash = saved;
  return address.href;
}

/** Browsers refuse a page that rewrites its address too often, so a long drag writes as it ends. */
export function writeAddress(address) {
  clearTimeout(delayedWrite);
  if (!address || address === location.href) return;
  const write = () => history.replaceState(null, "", address);
  if (recentWrites >= BURST) {
    delayedWrite = setTimeout(write, 400);
    return;
  }
  recentWrites += 1;
  setTimeout(() => (recentWrites -= 1), 10_000);
  write();
}
