// The calculator: load a model's description, then ask /explain whenever the form changes.
import { ApiError, latestOnly, modelPath } from "./api.js";
import { buildChart } from "./chart.js";
import { byId, options } from "./dom.js";
import { buildForm } from "./form.js";
import { askForKey } from "./key.js";
import { showAnswer, showNoAnswer } from "./result.js";
import { number, outcome } from "./words.js";

const run = latestOnly(showError);
let model, form, chart;

function showError(error) {
  const problem = error instanceof ApiError ? error.problem : {};
  if (problem.status === 401) {
    byId("calculator").hidden = true;
    askForKey(load);
  } else if (problem.errors?.some(({ field }) => Object.hasOwn(form.values(), field))) {
    showWrongFields(problem.errors);
    run(reloadIfReplaced);
  } else {
    showNoAnswer("There is no estimate just now.");
    byId("trouble-text").textContent = problem.detail ?? "The service could not be reached.";
    byId("trouble").hidden = false;
  }
}

function showWrongFields(errors) {
  form.showMessages(errors, []);
  showNoAnswer(`Check ${errors.map(({ field }) => field).join(", ")} to see an estimate.`);
}

function load() {
  // Until the chosen model has loaded, another one's form must not be there to type in.
  if (byId("model").value !== model?.model) byId("calculator").hidden = true;
  run(async (ask) => {
    const listing = await ask("models");
    const names = listing.models.map(({ name }) => name);
    const wanted = new URLSearchParams(location.search).get("model") ?? listing.default ?? names[0];
    byId("model").replaceChildren(...options(names));
    byId("model").value = wanted;
    byId("picker").hidden = names.length < 2 && names[0] === wanted;
    if (!names.length) throw new ApiError({ detail: "No model is being served." });
    useModel(await ask(modelPath(wanted)));
    await estimate(ask);
  });
}

function useModel(description) {
  // When a model is retrained while the page is open, what was typed stays if it still fits.
  const typed = description.model === model?.model ? form.values() : {};
  const focused = document.activeElement.id;
  form = buildForm(byId("fields"), description.inputs, new Map(Object.entries(typed)));
  byId(focused)?.focus();
  model = description;
  chart = buildChart(model);
  byId("outcome").textContent = outcome(model.target);
  byId("basis").textContent = `Based on ${number(model.metrics.rows)} past decisions.`;
  byId("goal-card").hidden = !model.inputs.some(({ type }) => type === "number");
  byId("calculator").classList.toggle("short", model.inputs.length <= 3 && !byId("goal-card").hidden);
  byId("calculator").hidden = false;
}

async function reloadIfReplaced(ask) {
  const description = await ask(modelPath(model.model));
  if (description.version === model.version) return;
  useModel(description);
  await estimate(ask);
}

async function estimate(ask) {
  const blanks = form.blanks();
  if (blanks.length) return showWrongFields(blanks);
  const inputs = form.values();
  const goal = byId("goal").valueAsNumber;
  const hasGoal = goal >= 1 && goal <= 99;
  const threshold = hasGoal ? goal / 100 : null;
  const answer = await ask(`${modelPath(model.model)}/explain`, { inputs, threshold });
  byId("trouble").hidden = true;
  form.showMessages([], answer.warnings);
  showAnswer(answer, model, inputs, hasGoal);
  await chart.update(ask, inputs, answer.probability);
  if (answer.version !== model.version) await reloadIfReplaced(ask);
}

for (const id of ["inputs", "goal", "axes"]) byId(id).addEventListener("input", () => run(estimate));
byId("inputs").addEventListener("submit", (event) => event.preventDefault());
byId("retry").addEventListener("click", load);
byId("model").addEventListener("change", () => {
  history.replaceState(null, "", `?${new URLSearchParams({ model: byId("model").value })}`);
  load();
});
addEventListener("resize", () => chart?.redraw());
load();
