// The calculator. An event changes the state, and the whole page is then drawn from the state.
import { readAddress, writeAddress } from "./address.js";
import { drawAdvice } from "./advice.js";
import { drawChart } from "./chart.js";
import { byId } from "./dom.js";
import { drawForm } from "./form.js";
import { fitFrame } from "./frame.js";
import { onKey } from "./key.js";
import { drawPage } from "./page.js";
import { Query } from "./query.js";
import { drawResult } from "./result.js";
import { viewOf } from "./view.js";

let state = readAddress();
let view;

const queries = {
  listing: new Query({ onChange: update }),
  description: new Query({ onChange: update }),
  estimate: new Query({ onChange: onEstimate, onFailure: checkModel }),
  lines: new Query({ onChange: update, onFailure: checkModel, restMs: 100 }),
};

/** Whatever went wrong, the model may have been replaced or removed. */
function checkModel() {
  for (const query of [queries.listing, queries.description]) if (!query.isBusy) query.repeat();
}

function onEstimate() {
  // The service is back, so an earlier failure need not wait for its turn to be cleared.
  if (queries.estimate.answer && queries.description.error) checkModel();
  update();
}

function update(changes = {}) {
  state = { ...state, ...changes };
  view = viewOf(state, queries);
  writeAddress(view.address);
  drawPage(view);
  if (!view.model) return;
  drawForm(view, enter);
  drawResult(view);
  drawAdvice(view);
  drawChart(view);
}

function enter(name, entry) {
  const names = (fields) => fields.map(({ input }) => input.name);
  const entries = new Map(state.entries ?? view.fields.map((x) => [x.input.name, x.entry]));
  const examples = new Set(names(view.fields.filter(({ isExample }) => isExample)));
  if (entry === undefined) entries.delete(name);
  else entries.set(name, entry);
  examples.delete(name);
  update({ entries, examples, lastEdited: name });
}

function chooseAxis(side, name) {
  const axes = view.chart.axes.map((input) => input.name);
  if (axes.includes(name) && axes[side] !== name) axes.reverse();
  axes[side] = name;
  update({ axes });
}

function tryAgain() {
  for (const query of Object.values(queries)) if (query.error || !view.model) query.repeat();
  update();
}

const on = (id, type, act) => byId(id).addEventListener(type, ({ target }) => act(target.value));
on("goal", "input", (goal) => update({ goal }));
on("x-axis", "change", (name) => chooseAxis(0, name));
on("y-axis", "change", (name) => chooseAxis(1, name));
on("retry", "click", tryAgain);
on("reload", "click", tryAgain);
on("model", "change", (model) => {
  history.pushState(null, "", `?${new URLSearchParams({ model })}`);
  update(readAddress());
});
byId("inputs").addEventListener("submit", (event) => event.preventDefault());
onKey(tryAgain);
addEventListener("online", tryAgain);
addEventListener("popstate", () => update(readAddress()));
addEventListener("resize", () => update());
document.addEventListener("visibilitychange", () => document.hidden || checkModel());
fitFrame();
update();
