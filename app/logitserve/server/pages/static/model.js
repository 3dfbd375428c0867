// A model as the page speaks of it: its description, with the wording and the defaults filled in.
import { clamp, isWithin, toStep } from "./numbers.js";

const INTRO = "An estimate from past decisions. It is not a decision, or a promise.";

const own = (table, name) => (table && Object.hasOwn(table, name) ? table[name] : undefined);

/** Where the service searches and traces: the bounds, else the training range, short of any code. */
function span({ training_range: seen, bounds, codes }) {
  return seen.map((end, side) => {
    const limit = bounds?.[side] ?? end;
    return codes.some((code) => isWithin(code, side ? [end, limit] : [limit, end])) ? end : limit;
  });
}

function numberInput(input) {
  const [first, last] = input.training_range;
  // A round step that gives a slider some hundreds of positions.
  const size = 10 ** Math.floor(Math.log10((last - first || 1) / 100));
  const step = input.whole ? Math.max(1, size) : size;
  const [low, high] = span(input);
  const slide = [toStep(low, step, Math.ceil), toStep(high, step, Math.floor)];
  const example = String(clamp(toStep(input.typical, step), slide));
  return { span: [low, high], step, slide, example };
}

function categoryInput({ levels, pooled, typical }, words) {
  const plain = (level) => (pooled && level === levels.at(-1) ? "Anything else" : level);
  const labels = new Map(levels.map((level) => [level, own(words?.levels, level) ?? plain(level)]));
  return { labels, example: typical };
}

function outcome({ name, positive }) {
  const isYes = positive.every((label) => /^(1|1\.0|true|yes|y|t)$/i.test(label));
  const labels = positive.map((label) => label || "blank").join(" or ");
  return `“${isYes ? name : `${name}: ${labels}`}”`;
}

/** The two strongest, in the form's order. An input that is only 0 or 1 makes a poor axis. */
function firstAxes(numeric, influence) {
  const order = influence.map(({ input }) => input);
  const isSwitch = ({ whole, span: [low, high] }) => whole && high - low <= 1;
  const strongest = [...numeric]
    .sort((a, b) => isSwitch(a) - isSwitch(b) || order.indexOf(a.name) - order.indexOf(b.name))
    .slice(0, 2);
  return numeric.filter((input) => strongest.includes(input));
}

export function worded(description) {
  const { wording } = description;
  const inputs = description.inputs.map((input) => {
    const words = own(wording.inputs, input.name);
    const ofType = input.type === "number" ? numberInput(input) : categoryInput(input, words);
    return { ...input, ...ofType, label: words?.label ?? input.name, help: words?.help ?? "" };
  });
  const numeric = inputs.filter(({ type }) => type === "number");
  return {
    ...description,
    inputs,
    numeric,
    axes: firstAxes(numeric, description.influence),
    title: wording.title,
    intro: wording.intro ?? INTRO,
    outcome: wording.outcome ?? outcome(description.target),
    accent: wording.accent,
    goal: wording.goal ?? description.reachable_goal,
  };
}
