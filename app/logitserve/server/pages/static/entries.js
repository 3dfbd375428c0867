// What an entry means to a model. An entry is the text as typed or chosen: "" is "not given", and
// undefined is not yet answered. A new model never alters one, and only reads it afresh.
import { isWithin, readings } from "./numbers.js";
import { number } from "./words.js";

function boundsRule([low, high]) {
  if (low === null) return `Must be at most ${number(high)}.`;
  if (high === null) return `Must be at least ${number(low)}.`;
  return `Must be between ${number(low)} and ${number(high)}.`;
}

function readNumber({ span, bounds, codes }, text) {
  const possible = readings(text);
  if (!possible.length) return { error: "That is not a number." };
  // "1,200" is a test score and "3,125" a grade: only the input's scale can tell.
  const fitting = possible.filter((value) => isWithin(value, span));
  // Where the scale cannot, a point is a decimal point, as everywhere on this page.
  const isClear = fitting.length === 1 || possible.length === 1 || !text.includes(",");
  if (!isClear) return { error: `Write ${possible.join(" or ")}, with no comma.` };
  const [value] = fitting.length ? fitting : possible;
  const allowed = [bounds?.[0] ?? -Infinity, bounds?.[1] ?? Infinity];
  if (!isWithin(value, allowed) && !codes.includes(value)) return { error: boundsRule(bounds) };
  return { value, isGuessed: value !== possible[0] || (possible.length > 1 && text.includes(",")) };
}

function readLevel({ levels }, text) {
  const key = (name) => readings(name)[0] ?? name.trim().toLowerCase();
  const value = levels.includes(text) ? text : levels.find((level) => key(level) === key(text));
  return value === undefined ? { error: "No longer an option. Choose again." } : { value };
}

/** Gives {value}, where null is "not given", or {error}. */
export function readEntry(input, entry) {
  if (entry?.trim()) return (input.type === "number" ? readNumber : readLevel)(input, entry);
  if (input.optional && entry !== undefined) return { value: null };
  if (input.type !== "number") return { error: "Choose one." };
  return { error: input.optional ? "Enter a number, or tick “not given”." : "Enter a number." };
}

/** A percentage as a probability, or null if it is no goal. */
export function readGoal(text) {
  const [percent] = readings(text.replace(/%\s*$/, ""));
  return percent >= 1 && percent <= 99 ? Number((percent / 100).toPrecision(12)) : null;
}
