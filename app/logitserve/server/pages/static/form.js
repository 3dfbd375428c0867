// The form. A field's elements outlive a change of model, so that a drag or a word is not cut off.
import { byId, html, set, setMenu } from "./dom.js";
import { isFramed } from "./frame.js";
import * as words from "./words.js";

let drawn = new Map();
let fieldsMade = 0;

function numberControls(id, enter) {
  // A box of type "number" drops what it cannot read, and turns with the mouse's wheel.
  const control = html("input", { id, type: "text", autocomplete: "off", spellcheck: "false" });
  const slider = html("input", { type: "range" });
  const skip = html("input", { type: "checkbox" });
  const skipLabel = html("label", { class: "skip quiet" }, skip, "not given");
  for (const source of [control, slider])
    source.addEventListener("input", () => enter(source.value));
  skip.addEventListener("input", () => enter(skip.checked ? "" : undefined));

  function draw({ input, entry, value }) {
    const [min, max] = input.slide.map(String);
    const isOnScale = Number.isFinite(value) && !input.codes.includes(value);
    // A phone's keypad for decimals may have no minus sign.
    const lowest = Math.min(input.span[0], ...input.codes);
    set(control, { value: entry ?? "", inputMode: lowest < 0 ? "text" : "decimal" });
    set(slider, { min, max, step: String(input.step), className: isOnScale ? "" : "unset" });
    set(slider, { value: isOnScale ? String(value) : input.example });
    slider.setAttribute("aria-label", `${input.label}, slider`);
    set(skip, { checked: value === null });
    skip.setAttribute("aria-label", `${input.label} not given`);
    set(skipLabel, { hidden: !input.optional });
  }
  return {
    control,
    beside: skipLabel,
    below: [html("div", { class: "row" }, slider, control)],
    draw,
  };
}

function categoryControls(id, enter) {
  const control = html("select", { id });
  control.addEventListener("change", () => enter(control.value));

  function draw({ input, value }) {
    const choices = [...input.labels, ...(input.optional ? [["", "Not given"]] : [])];
    setMenu(control, choices, value === null ? "" : value);
  }
  return { control, beside: control, below: [], draw };
}

function helpOf({ help, codes = [] }) {
  const special = codes.length
    ? `Special ${codes.length > 1 ? "values" : "value"}: ${codes.join(", ")}.`
    : "";
  return `${help} ${special}`.trim();
}

function warningText({ training_range: seen, step }, { code }) {
  if (code === "outside_training_range") return `Past cases lay within ${words.range(seen, step)}.`;
  return code === "other_level"
    ? "Counted with the rarer answers."
    : "No past case had this mix of answers.";
}

/** The one line under a field, and its tone. The chance itself may be off screen. */
function remarkOf({ input, value, error, warning, isGuessed, wasLastEdited }, view) {
  if (error) return [error, "error"];
  if (wasLastEdited && view.trouble) return [view.trouble, "error"];
  if (warning) return [warningText(input, warning), "warning"];
  if (isGuessed) return [`Read as ${value}.`, "quiet"];
  if (value === null) return ["Counted as not given.", "quiet"];
  // In a frame that is as tall as a long form, the chance cannot follow the reader down.
  const isEchoed = isFramed && wasLastEdited && view.answer && view.fields.length > 3;
  return [
    isEchoed ? `Estimated chance: ${words.percent(view.answer.probability)}` : "",
    "quiet echo",
  ];
}

function makeField({ name, type }, enter) {
  const id = `input-${fieldsMade++}`;
  const makeControls = type === "number" ? numberControls : categoryControls;
  const { control, beside, below, draw } = makeControls(id, (entry) => enter(name, entry));
  const label = html("label", { for: id, class: "name" });
  const help = html("p", { id: `${id}-help`, class: "help quiet" });
  const remark = html("p", { id: `${id}-remark`, "aria-live": "polite" });
  const heading = html("div", { class: "row" }, html("div", {}, label, help), beside);
  const element = html("div", {}, heading, ...below, remark);
  control.setAttribute("aria-describedby", `${help.id} ${remark.id}`);

  function drawField(field, view) {
    const [text, tone] = remarkOf(field, view);
    set(element, { className: `field ${type}${field.isExample ? " example" : ""}` });
    set(label, { textContent: field.input.label });
    set(help, { textContent: helpOf(field.input) });
    set(remark, { textContent: text, className: `remark ${tone}` });
    control.setAttribute("aria-invalid", Boolean(field.error));
    draw(field);
  }
  return { element, drawField };
}

/** `enter(name, entry)` hears of each edit. */
export function drawForm(view, enter) {
  const [before, container] = [drawn, byId("fields")];
  drawn = new Map();
  for (const field of view.fields) {
    const key = `${field.input.type} ${field.input.name}`;
    drawn.set(key, before.get(key) ?? makeField(field.input, enter));
    drawn.get(key).drawField(field, view);
  }
  for (const [key, { element }] of before) if (!drawn.has(key)) element.remove();
  [...drawn.values()].forEach(({ element }, index) => {
    const present = container.children[index] ?? null;
    if (present !== element) container.insertBefore(element, present);
  });
  byId("form-note").classList.toggle(
    "example",
    view.fields.some(({ isExample }) => isExample),
  );
}
