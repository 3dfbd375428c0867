// The chance, or why there is none.
import { byId, set, setText } from "./dom.js";
import * as words from "./words.js";

function statusOf({ answer, trouble }, wrong) {
  if (answer) return words.interval(answer);
  if (trouble) return trouble;
  return wrong.length ? `Check ${words.named(wrong)}.` : "Working it out…";
}

function notesOf({ model, fields, answer, hasChanged }) {
  const skipped = fields.filter(({ value }) => value === null);
  return [
    hasChanged && "The model has changed since you began.",
    answer && skipped.length && `Not given: ${words.named(skipped)}.`,
    answer && fields.every(({ isExample }) => isExample) && "This is an example.",
    answer && !model.converged && "Training ended early, so this is rough.",
  ].filter(Boolean);
}

export function drawResult(view) {
  const { model, fields, answer, trouble, isFading } = view;
  const wrong = fields.filter(({ error }) => error);
  const isWaiting = isFading || !(answer || trouble || wrong.length);
  byId("calculator").classList.toggle("fading", isFading);
  byId("calculator").classList.toggle("unanswered", !answer);
  byId("result").setAttribute("aria-busy", isWaiting);
  setText("outcome", `Estimated chance of ${model.outcome}`);
  const chance = answer ? words.percent(answer.probability) : isWaiting ? "…" : "–";
  const [, limit, figure] = chance.match(/^(under |over |)(.*)/);
  setText("chance-limit", limit);
  setText("chance-number", figure);
  set(byId("chance"), { hidden: Boolean(trouble) });
  set(byId("retry"), { hidden: !trouble });
  set(byId("interval"), { textContent: statusOf(view, wrong), className: trouble ? "error" : "" });
  setText("notes", notesOf(view).join(" "));
  if (!answer) return;
  byId("meter-band").style.left = `${answer.lower * 100}%`;
  byId("meter-band").style.right = `${100 - answer.upper * 100}%`;
  byId("meter-mark").style.left = `${answer.probability * 100}%`;
}
