// Drawing curves and the applicant's point as SVG.
import { svg } from "./dom.js";
import { isWithin, toStep } from "./numbers.js";

const MARGIN = { top: 12, right: 16, bottom: 42, left: 58 };

function ticks({ range: [low, high], whole }, count) {
  const rough = Math.max(whole ? 1 : 0, (high - low) / count);
  const power = 10 ** Math.floor(Math.log10(rough));
  const size = power * [1, 2, 5, 10].find((factor) => factor * power >= rough * 0.8);
  const first = Math.ceil(low / size);
  const length = Math.floor(high / size + 1e-9) - first + 1;
  return Array.from({ length }, (_, index) => toStep((first + index) * size, size) + 0);
}

const shorten = (text, most) => (text.length > most ? `${text.slice(0, most - 1)}…` : text);
const text = (content, x, y, attributes) =>
  svg("text", { x, y, "text-anchor": "middle", dy: "0.35em", ...attributes }, content);

/** x and y are {name, range, format, whole}. Each line is {curves, label, style}. */
export function draw(chart, { x, y, lines, point }) {
  const width = chart.clientWidth;
  const height = Math.round(Math.min(420, Math.max(260, width * 0.72)));
  const [left, right] = [MARGIN.left, width - MARGIN.right];
  const [top, bottom] = [MARGIN.top, height - MARGIN.bottom];
  const scale =
    ([low, high], from, to) =>
    (value) =>
      from + Math.min(1, Math.max(0, (value - low) / (high - low))) * (to - from);
  const [toX, toY] = [scale(x.range, left, right), scale(y.range, bottom, top)];
  const parts = [];

  for (const tick of x.ticks ?? ticks(x, width / 90)) {
    parts.push(
      svg("line", { class: "grid", x1: toX(tick), x2: toX(tick), y1: top, y2: bottom }),
      text(x.format(tick), toX(tick), bottom + 13),
    );
  }
  for (const tick of y.ticks ?? ticks(y, height / 70)) {
    parts.push(
      svg("line", { class: "grid", x1: left, x2: right, y1: toY(tick), y2: toY(tick) }),
      text(y.format(tick), left - 6, toY(tick), { "text-anchor": "end" }),
    );
  }
  parts.push(
    text(shorten(x.name, 36), (left + right) / 2, height - 9),
    text(shorten(y.name, 32), 0, 0, {
      transform: `translate(7 ${(top + bottom) / 2}) rotate(-90)`,
    }),
  );

  const you = point && [toX(point[0]), toY(point[1])];
  const youTag = you && [you[0], you[1] + (you[1] > top + 24 ? -17 : 17)];
  const taken = you ? [you, youTag] : [];
  const hasRoom = ([a, b]) =>
    isWithin(a, [left + 14, right - 14]) &&
    isWithin(b, [top + 6, bottom - 8]) &&
    taken.every(([c, d]) => Math.abs(a - c) > 44 || Math.abs(b - d) > 22);
  const tags = [];
  for (const { curves, label, style } of lines) {
    for (const curve of curves) {
      const path = curve.map(([a, b]) => [toX(a), toY(b)]);
      parts.push(svg("polyline", { class: `contour ${style}`, points: path }));
      // One chance may have several lines. Each is labelled on its first stretch that has room.
      const spot = label && [...path.slice(path.length * 0.55), ...path].find(hasRoom);
      if (!spot) continue;
      taken.push(spot);
      tags.push(text(label, ...spot, { class: "tag" }));
    }
  }
  if (you) {
    const dot = svg("circle", { cx: you[0], cy: you[1], r: 7 });
    tags.push(svg("g", { class: "you" }, dot, text("You", ...youTag, { class: "tag" })));
  }
  chart.setAttribute("height", height);
  chart.replaceChildren(...parts, ...tags);
}
