// What would reach the goal, and what each input does to the chance.
import { byId, html, set, setText } from "./dom.js";
import { toStep } from "./numbers.js";
import * as words from "./words.js";

const quiet = (text) => html("span", { class: "quiet" }, text);

function effectRows({ model, answer }) {
  const largest = Math.max(0.1, ...Object.values(answer?.effects ?? {}).map(Math.abs));
  return model.inputs.map(({ name, label, labels, example }) => {
    const change = toStep(answer?.effects[name] ?? 0, 0.01);
    const bar = html("span", { class: change > 0 ? "for" : "against" });
    bar.style.width = `${(Math.abs(change) / largest) * 50}%`;
    const typical = labels ? labels.get(example) : words.number(Number(example));
    return html(
      "li",
      {},
      html("span", {}, label, " ", quiet(`(typical: ${typical})`)),
      html("span", { class: "track" }, bar),
      html("span", { class: "amount" }, answer ? words.points(change) : ""),
    );
  });
}

/** The page opens on typical values, where a column of zeros would read as "nothing matters". */
const effectsNote = ({ fields }) =>
  fields.every(({ isExample }) => isExample)
    ? "These are all typical values. Change one to see what it does."
    : "In percentage points, against the typical value in past cases.";

const change = (what, value, now) =>
  html("li", {}, `${what} `, html("strong", {}, words.number(value)), " ", quiet(`(now ${now})`));

function changeRows(
  { input: { name, type, label, step, codes }, value: now },
  { needed, reached },
) {
  const target = needed[name];
  if (type !== "number" || target === null) return [];
  if (now === null || codes.includes(now)) {
    // With nothing to move from, there is no safe side to round to, so keep more digits.
    return reached
      ? []
      : [change(`${label} of about`, toStep(target, step / 10), now ?? "not given")];
  }
  // Round to the side on which the goal is met.
  const isAbove = target > now;
  const shown = toStep(target, step, isAbove === reached ? Math.floor : Math.ceil);
  if (target === now || (shown - now) * (target - now) <= 0) return [];
  const verb = reached ? `could ${isAbove ? "rise" : "fall"} to` : `${isAbove ? "up" : "down"} to`;
  return [change(`${label} ${verb}`, shown, words.number(now))];
}

/** A sentence, and the list that follows it. */
function goalAdvice({ model, fields, answer, isFading, goal }) {
  if (!goal.isValid) return ["Enter a chance from 1 to 99.", []];
  if (!answer) return ["This follows once there is an estimate.", []];
  // The advice compares an answer with its own entries, so a fading one is left as it was drawn.
  if (isFading) return null;
  const rows = fields.flatMap((field) => changeRows(field, answer));
  if (answer.reached) {
    const more = rows.length ? " It would hold with any one of these changes:" : "";
    return [`You are already there.${more}`, rows];
  }
  if (rows.length) {
    const isNear = words.percent(answer.probability) === words.percent(answer.threshold);
    return [
      `${isNear ? "You are just short. " : ""}Any one of these, with everything else unchanged:`,
      rows,
    ];
  }
  const searched = model.numeric.map(({ label, span, step }) =>
    html("li", {}, `${label} `, quiet(`from ${words.range(span, step)}`)),
  );
  return ["No change to a single number gets there within these ranges:", searched];
}

export function drawAdvice(view) {
  setText("effects-note", effectsNote(view));
  byId("effects").replaceChildren(...effectRows(view));
  set(byId("goal-card"), { hidden: !view.model.numeric.length });
  set(byId("goal"), { value: view.goal.text });
  byId("goal").setAttribute("aria-invalid", !view.goal.isValid);
  const advice = goalAdvice(view);
  if (!advice) return;
  setText("goal-note", advice[0]);
  byId("needed").replaceChildren(...advice[1]);
}
