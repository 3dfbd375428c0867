// What the chart shows: contours over two inputs, or the chance along a single one.
import { modelPath } from "./api.js";
import { byId, set, setMenu, setText } from "./dom.js";
import { isWithin } from "./numbers.js";
import { draw } from "./plot.js";
import { named, percent } from "./words.js";

const logit = (chance) => Math.log(chance / (1 - chance));

function axis({ label, span: [low, high], whole }) {
  const notation = Math.max(-low, high) >= 1e4 ? "compact" : "standard";
  return {
    name: label,
    range: low < high ? [low, high] : [low - 1, low + 1],
    format: (value) => value.toLocaleString("en", { notation, maximumSignificantDigits: 6 }),
    whole,
  };
}

/** The model's threshold first. Where chances are low, the usual levels would leave the chart bare. */
function levelsOf({ threshold, reachable_goal: reachable }) {
  const lower = reachable < 0.75 ? [0.25, reachable < 0.25 ? 0.02 : 0.05] : [];
  const others = [0.1, 0.5, 0.9, ...lower];
  return [threshold, ...others.filter((level) => Math.abs(logit(level) - logit(threshold)) > 0.3)];
}

function contours(model, [x, y], at) {
  const path = `${modelPath(model.model)}/boundary`;
  const held = Object.keys(at).length ? ", given your other answers" : "";
  return {
    y: axis(y),
    requests: levelsOf(model).map((threshold) => [path, { threshold, x: x.name, y: y.name, at }]),
    read: (answers) => ({
      lines: answers.map(({ curves, threshold }, index) => ({
        curves,
        label: percent(threshold),
        style: index === 0 ? "main" : threshold < model.threshold ? "low" : "",
      })),
      note: answers.some(({ curves }) => curves.length)
        ? `Each line joins the values of ${x.label} and ${y.label} that give one chance${held}.`
        : `Here ${x.label} and ${y.label} do not move the chance across any marked level${held}.`,
    }),
  };
}

function curve(model, [x], at) {
  const [low, high] = x.span;
  const xs = Array.from({ length: 81 }, (_, n) => Math.min(high, low + ((high - low) * n) / 80));
  const rows = xs.map((value) => ({ ...at, [x.name]: value }));
  return {
    y: { name: "Chance", range: [0, 1], ticks: [0.1, 0.25, 0.5, 0.75, 0.9], format: percent },
    requests: [[`${modelPath(model.model)}/predict/batch`, { rows }]],
    read: ([{ predictions }]) => ({
      lines: ["lower", "upper", "probability"].map((key) => ({
        curves: [xs.map((value, n) => [value, predictions[n][key]])],
        style: key === "probability" ? "main" : "",
      })),
      note: `The chance at each value of ${x.label}. The dashed lines are its plausible range.`,
    }),
  };
}

function axesOf(chosen, model) {
  const axes = [...new Set(chosen)].map((name) =>
    model.numeric.find((input) => input.name === name),
  );
  return axes.length === model.axes.length && axes.every(Boolean) ? axes : model.axes;
}

function whyNoLines(wrong, { error }) {
  if (wrong.length) return `Check ${named(wrong)} to see the lines.`;
  const hasFailed = error && error.code !== "other_version";
  return hasFailed ? "The lines could not be loaded. Trying again…" : "Drawing the lines…";
}

/** The lines depend only on the inputs that are held, so moving the point needs no request. */
export function chartOf(chosenAxes, model, fields, query, answer) {
  const axes = axesOf(chosenAxes, model);
  if (!axes.length) {
    query.ask(null);
    return null;
  }
  const held = fields.filter(({ input }) => !axes.includes(input));
  const wrong = held.filter(({ error }) => error);
  const at = Object.fromEntries(held.map(({ input, value }) => [input.name, value]));
  const { y, requests, read } = (axes.length > 1 ? contours : curve)(model, axes, at);
  const subject = JSON.stringify(axes.map(({ name }) => name));
  query.ask(wrong.length ? null : requests, { version: model.version, subject });

  const answers = query.answers ?? query.fading;
  const { lines, note } = answers ? read(answers) : { lines: [], note: whyNoLines(wrong, query) };
  const values = axes.map((input) => fields.find((field) => field.input === input).value);
  const point = [...values, answer?.probability].slice(0, 2);
  const isOnScale = point.every(
    (value, side) => Number.isFinite(value) && !axes[side]?.codes.includes(value),
  );
  return {
    axes,
    x: axis(axes[0]),
    y,
    lines,
    note,
    point: isOnScale ? point : null,
    isFading: !query.answers,
  };
}

export function drawChart({ model, chart }) {
  set(byId("chart-card"), { hidden: !chart });
  if (!chart) return;
  const { axes, x, y, point, note } = chart;
  const choices = model.numeric.map(({ name, label }) => [name, label]);
  set(byId("axes"), { hidden: axes.length < 2 });
  axes.forEach(({ name }, side) => setMenu(byId(side ? "y-axis" : "x-axis"), choices, name));
  const isAway = point?.some((value, side) => !isWithin(value, [x, y][side].range));
  setText("chart-note", note + (isAway ? " Your point is beyond the edge." : ""));
  byId("chart").classList.toggle("fading", chart.isFading);
  if (byId("chart").clientWidth) draw(byId("chart"), chart);
}
