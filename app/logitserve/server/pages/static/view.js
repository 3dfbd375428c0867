// From the state and the service's answers to all that is on screen. Nothing here touches the DOM.
import { addressOf } from "./address.js";
import { modelPath } from "./api.js";
import { chartOf } from "./chart.js";
import { readEntry, readGoal } from "./entries.js";
import { isFramed } from "./frame.js";
import { worded } from "./model.js";
import { toStep } from "./numbers.js";
import { sentence } from "./words.js";

const GONE = "This calculator is not available at the moment.";
const SILENT = "No answer from the service. Trying again…";

const isGone = (error) => error?.code === "model_not_found";

function fieldsOf({ entries, examples }, model) {
  return model.inputs.map((input) => {
    const entry = entries ? entries.get(input.name) : input.example;
    const isExample = !entries || examples.has(input.name);
    return { input, entry, isExample, ...readEntry(input, entry) };
  });
}

/** What stands in the way of an estimate. A changed model does not, as it will soon be loaded. */
function troubleOf({ description, estimate: { answer, error } }) {
  if (answer) return null;
  if (description.error) return SILENT;
  if (!error || isGone(error) || error.code === "other_version") return null;
  if (error.status !== 422) return SILENT;
  return description.isBusy ? null : "There is no estimate for these details.";
}

function calculatorOf(state, model, queries) {
  const { estimate, lines } = queries;
  const fields = fieldsOf(state, model);
  const goalText = state.goal ?? String(toStep(model.goal * 100, 0.01));
  const threshold = readGoal(goalText);
  const inputs = Object.fromEntries(fields.map(({ input, value }) => [input.name, value]));
  const request = [`${modelPath(model.model)}/explain`, { inputs, threshold }];
  estimate.ask(fields.some(({ error }) => error) ? null : [request], { version: model.version });

  const trouble = troubleOf(queries);
  const answer = estimate.answer ?? estimate.fading?.[0];
  const chart = isFramed ? null : chartOf(state.axes, model, fields, lines, estimate.answer);
  for (const field of fields) {
    const isOwn = (remark) => remark.field === field.input.name;
    const refusal = trouble && estimate.error?.errors?.find(isOwn);
    if (refusal) field.error = sentence(refusal.message);
    field.warning = answer?.warnings.find(isOwn);
    field.wasLastEdited = field.input.name === state.lastEdited;
  }
  return {
    fields,
    answer,
    isFading: Boolean(answer) && !estimate.answer,
    trouble,
    goal: { text: goalText, isValid: threshold !== null },
    chart,
    hasChanged: state.firstVersion !== model.version,
  };
}

/** Also puts to the service whatever this state needs and has not yet been asked. */
export function viewOf(state, queries) {
  const { listing, description } = queries;
  listing.ask([["models"]]);
  const names = listing.answer?.models.map(({ name }) => name) ?? [];
  // Both are settled once, so that no later change of models passes unseen.
  state.name ??= listing.answer?.default ?? names[0];
  description.ask(state.name ? [[modelPath(state.name)]] : null);
  state.firstVersion ??= description.answer?.version;

  const refused = Object.values(queries).filter(({ error }) => error?.status === 401);
  const needsKey = refused.some(({ isBusy }) => !isBusy);
  const page = { name: state.name, names, needsKey };
  if (description.answer && !isGone(description.error) && !refused.length) {
    const model = worded(description.answer);
    const address = addressOf(state, model, names);
    return { ...page, model, address, ...calculatorOf(state, model, queries) };
  }
  queries.estimate.ask(null);
  queries.lines.ask(null);
  if (refused.length) return page;
  if (isGone(description.error) || (listing.answer && !state.name))
    return { ...page, trouble: GONE };
  return { ...page, trouble: (state.name ? description : listing).error && SILENT };
}
