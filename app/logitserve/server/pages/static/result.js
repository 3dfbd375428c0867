// Showing an answer of /explain.
import { byId, html } from "./dom.js";
import * as words from "./words.js";

export function showNoAnswer(reason) {
  byId("calculator").classList.add("unanswered");
  byId("chance").textContent = "–";
  byId("interval").textContent = reason;
  for (const id of ["caution", "goal-note", "needed", "effects"]) byId(id).replaceChildren();
}

export function showAnswer(answer, model, values, hasGoal) {
  byId("calculator").classList.remove("unanswered");
  byId("chance").textContent = words.percent(answer.probability);
  byId("interval").textContent = words.interval(answer);
  byId("meter-band").style.left = `${answer.lower * 100}%`;
  byId("meter-band").style.right = `${100 - answer.upper * 100}%`;
  byId("meter-mark").style.left = `${answer.probability * 100}%`;
  byId("caution").textContent = model.converged
    ? ""
    : "This model’s training ended early, so its estimates are rough.";
  showEffects(answer, model);
  byId("goal").setAttribute("aria-invalid", !hasGoal);
  if (hasGoal) showNeeded(answer, model, values);
  else showGoal("Enter a chance from 1 to 99.", []);
}

function showEffects({ effects }, model) {
  const largest = Math.max(0.1, ...Object.values(effects).map(Math.abs));
  const rows = model.inputs.map((input) => {
    const change = effects[input.name];
    const bar = html("span", { class: change > 0 ? "for" : "against" });
    bar.style.width = `${(Math.abs(change) / largest) * 50}%`;
    const typical =
      input.type === "number"
        ? words.number(words.toStep(input.typical, words.step(input)))
        : input.typical;
    return html(
      "li",
      {},
      html("span", {}, input.name, " ", html("span", { class: "quiet" }, `(typical: ${typical})`)),
      html("span", { class: "track" }, bar),
      html("span", { class: "amount" }, words.points(change)),
    );
  });
  byId("effects").replaceChildren(...rows);
}

function showGoal(note, rows) {
  byId("goal-note").textContent = note;
  byId("needed").replaceChildren(...rows);
}

const change = (what, value, now) =>
  html("li", {}, `${what} `, html("strong", {}, value), html("span", { class: "quiet" }, ` (now ${now})`));

function showNeeded({ needed, reached, probability, threshold }, model, values) {
  const rows = model.inputs.flatMap((input) => {
    const [now, target] = [values[input.name], needed[input.name]];
    if (input.type !== "number" || target === null) return [];
    if (now === null) {
      // With nothing to move from, there is no safe side to round to, so keep more digits.
      const about = words.number(words.toStep(target, words.step(input) / 10));
      return reached ? [] : [change(`${input.name} of about`, about, "not given")];
    }
    // Round to the side on which the goal is met.
    const isAbove = target > now;
    const shown = words.toStep(target, words.step(input), isAbove === reached ? Math.floor : Math.ceil);
    if (target === now || (shown - now) * (target - now) <= 0) return [];
    const verb = reached ? `could ${isAbove ? "rise" : "fall"} to` : `${isAbove ? "up" : "down"} to`;
    return [change(`${input.name} ${verb}`, words.number(shown), words.number(now))];
  });
  const nearly = words.percent(probability) === words.percent(threshold) ? "You are just short. " : "";
  if (reached) {
    const more = rows.length ? " It would hold with any one of these changes:" : "";
    showGoal(`You are already there.${more}`, rows);
  } else if (rows.length) {
    showGoal(`${nearly}Any one of these, with everything else unchanged:`, rows);
  } else {
    showGoal("No change to a single number gets there.", rows);
  }
}
