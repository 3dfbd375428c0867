// What the chart shows: contours over two inputs, or the chance along a single one.
import { modelPath } from "./api.js";
import { byId, options } from "./dom.js";
import { draw } from "./plot.js";
import { percent, span } from "./words.js";

const compact = (value) =>
  value.toLocaleString("en", {
    notation: Math.abs(value) >= 1e4 ? "compact" : "standard",
    maximumSignificantDigits: 6,
  });

function axis(input) {
  const [low, high] = span(input);
  return { name: input.name, range: low < high ? [low, high] : [low - 1, low + 1], format: compact };
}

async function contours(ask, model, [x, y], at) {
  const others = [0.1, 0.5, 0.9].filter((chance) => Math.abs(chance - model.threshold) > 0.04);
  const lines = await Promise.all(
    [model.threshold, ...others].map(async (threshold, index) => {
      const body = { threshold, x: x.name, y: y.name, at };
      const { curves } = await ask(`${modelPath(model.model)}/boundary`, body);
      const style = index === 0 ? "main" : threshold < model.threshold ? "low" : "";
      return { curves, label: percent(threshold), style };
    }),
  );
  const held = Object.keys(at).length ? ", given your other answers" : "";
  const note = lines.some(({ curves }) => curves.length)
    ? `Each line joins the values of ${x.name} and ${y.name} that give one chance${held}.`
    : `Here ${x.name} and ${y.name} do not move the chance across any marked level${held}.`;
  return { x: axis(x), y: axis(y), lines, note };
}

async function curve(ask, model, [x], at) {
  const [low, high] = span(x);
  const xs = Array.from({ length: 81 }, (_, n) => Math.min(high, low + ((high - low) * n) / 80));
  const rows = xs.map((value) => ({ ...at, [x.name]: value }));
  const { predictions } = await ask(`${modelPath(model.model)}/predict/batch`, { rows });
  const line = (key, style) => ({ curves: [xs.map((value, n) => [value, predictions[n][key]])], style });
  return {
    x: axis(x),
    y: { name: "chance", range: [0, 1], ticks: [0.1, 0.25, 0.5, 0.75, 0.9], format: percent },
    lines: [line("lower", ""), line("upper", ""), line("probability", "main")],
    note: `The chance at each value of ${x.name}. The dashed lines are its plausible range.`,
  };
}

export function buildChart(model) {
  const numeric = model.inputs.filter(({ type }) => type === "number");
  const menus = [byId("x-axis"), byId("y-axis")];
  byId("chart-card").hidden = !numeric.length;
  byId("axes").hidden = numeric.length < 2;
  let chosen = [0, 1].slice(0, numeric.length);
  let shown;
  menus.forEach((menu, side) => {
    menu.replaceChildren(...options(numeric.map(({ name }) => name)));
    menu.selectedIndex = side;
  });

  function redraw() {
    if (!shown || !byId("chart").clientWidth) return;
    draw(byId("chart"), shown);
    const away = shown.point?.some((value, side) => {
      const [low, high] = [shown.x, shown.y][side].range;
      return value < low || value > high;
    });
    byId("chart-note").textContent = shown.note + (away ? " Your point is beyond the edge." : "");
  }

  async function update(ask, values, probability) {
    if (!numeric.length) return;
    if (numeric.length > 1) {
      const picked = menus.map((menu) => menu.selectedIndex);
      chosen = picked[0] === picked[1] ? chosen.toReversed() : picked;
      menus.forEach((menu, side) => (menu.selectedIndex = chosen[side]));
    }
    const axes = chosen.map((index) => numeric[index]);
    const names = axes.map(({ name }) => name);
    const at = Object.fromEntries(Object.entries(values).filter(([name]) => !names.includes(name)));
    // The lines depend only on the inputs that are held, so moving the point needs no request.
    const key = JSON.stringify([names, at]);
    if (shown?.key !== key) {
      shown = { key, ...(await (axes.length > 1 ? contours : curve)(ask, model, axes, at)) };
    }
    const point = [...names.map((name) => values[name]), probability].slice(0, 2);
    shown.point = point.includes(null) ? null : point;
    redraw();
  }

  byId("chart").replaceChildren();
  return { update, redraw };
}
