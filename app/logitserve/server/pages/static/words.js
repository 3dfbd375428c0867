// Numbers in plain words.

/** An estimate is never certain, so it never reads as all or nothing. */
export function percent(chance) {
  if (chance < 0.005) return "under 1%";
  if (chance >= 0.995) return "over 99%";
  return `${Math.round(chance * 100)}%`;
}

export function interval({ lower, upper, warnings }) {
  const [low, high] = [percent(lower), percent(upper)];
  if (warnings.some(({ field }) => field)) {
    return "These details lie outside the past cases, so this is a rough guess.";
  }
  if (low === high) return `Past cases put it firmly at ${low}.`;
  return `Given the past cases, it could plausibly be anywhere from ${low} to ${high}.`;
}

export function outcome({ name, positive }) {
  const isYes = positive.every((label) => /^(1|1\.0|true|yes|y|t)$/i.test(label));
  const labels = positive.map((label) => label || "blank").join(" or ");
  return `Estimated chance of “${isYes ? name : `${name}: ${labels}`}”`;
}

export const number = (value) => value.toLocaleString("en", { maximumSignificantDigits: 12 });

export function points(change) {
  const size = Math.round(Math.abs(change) * 100);
  return size ? `${change > 0 ? "+" : "−"}${Math.min(size, 99)}` : "±0";
}

export const sentence = (text) => `${text[0].toUpperCase()}${text.slice(1)}.`;

/** What the slider and the chart cover: the declared bounds, else the training range. */
export const span = (input) => input.training_range.map((end, side) => input.bounds?.[side] ?? end);

/** A round step that gives a slider some hundreds of positions. */
export function step(input) {
  const [low, high] = input.training_range;
  const size = 10 ** Math.floor(Math.log10((high - low || 1) / 100));
  return input.whole ? Math.max(1, size) : size;
}

export const toStep = (value, size, round = Math.round) =>
  Number((round(Number((value / size).toPrecision(14))) * size).toPrecision(14));
