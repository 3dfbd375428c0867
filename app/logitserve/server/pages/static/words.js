// Numbers in plain words.
import { toStep } from "./numbers.js";

/** An estimate is never certain, so it never reads as all or nothing. */
export function percent(chance) {
  if (chance < 0.005) return "under 1%";
  if (chance >= 0.995) return "over 99%";
  return `${Math.round(chance * 100)}%`;
}

export function interval({ lower, upper, warnings }) {
  const [low, high] = [percent(lower), percent(upper)];
  if (warnings.some(({ field, code }) => field && code !== "other_level")) {
    return "Unlike past cases, so only a rough guess.";
  }
  if (low === high) return `Past cases put it firmly at ${low}.`;
  return `Plausibly anywhere from ${low} to ${high}.`;
}

export const number = (value) => value.toLocaleString("en", { maximumSignificantDigits: 12 });

export const range = (ends, step) => ends.map((end) => number(toStep(end, step / 10))).join(" to ");

export function points(change) {
  const size = Math.round(Math.abs(change) * 100);
  return size ? `${change > 0 ? "+" : "−"}${Math.min(size, 99)}` : "±0";
}

export const sentence = (text) => `${text[0].toUpperCase()}${text.slice(1)}.`;

/** The fields by name where that is short, and otherwise by their count. */
export function named(fields) {
  const names = fields.map(({ input }) => input.label).join(" and ");
  if (fields.length <= 2 && names.length <= 32) return names;
  return fields.length > 1 ? `${fields.length} of your answers` : "one of your answers";
}
