// The form, built from the model's description.
import { html, options } from "./dom.js";
import { number, sentence, span, step, toStep } from "./words.js";

function numberField(input, id, typed) {
  const [low, high] = span(input);
  const size = step(input);
  const clamp = (value) => Math.min(high, Math.max(low, value));
  const slider = html("input", {
    type: "range",
    min: toStep(low, size, Math.floor),
    max: toStep(high, size, Math.ceil),
    step: size,
    "aria-label": `${input.name}, slider`,
  });
  const control = html("input", { id, type: "number", step: "any" });
  const skip = html("input", { type: "checkbox", "aria-label": `${input.name} not given` });
  control.value = slider.value = Number.isFinite(typed) ? typed : clamp(toStep(input.typical, size));
  control.disabled = slider.disabled = skip.checked = input.optional && typed === null;
  slider.addEventListener("input", () => (control.value = clamp(slider.valueAsNumber)));
  control.addEventListener("input", () => control.value && (slider.value = control.value));
  skip.addEventListener("input", () => (control.disabled = slider.disabled = skip.checked));
  const skipLabel = html("label", { class: "skip quiet" }, skip, "not given");
  return {
    control,
    beside: input.optional ? [skipLabel] : [],
    below: [html("div", { class: "row" }, slider, control)],
    read: () => (skip.checked ? null : control.valueAsNumber),
  };
}

function categoryField(input, id, typed) {
  const control = html("select", { id }, ...options(input.levels));
  if (input.optional) control.append(new Option("not given", ""));
  control.value = input.levels.includes(typed) ? typed : input.typical;
  if (input.optional && typed === null) control.value = "";
  return { control, beside: [control], below: [], read: () => control.value || null };
}

function warningText(input, warning) {
  if (warning.code !== "outside_training_range") {
    return "No past case combines this with your other answers, so treat the estimate with care.";
  }
  const [low, high] = input.training_range.map((end) => number(toStep(end, step(input) / 10)));
  return `Past cases ran from ${low} to ${high}. Outside that range the estimate is less sure.`;
}

export function buildForm(container, inputs, typed) {
  const fields = inputs.map((input, index) => {
    const id = `input-${index}`;
    const field = (input.type === "number" ? numberField : categoryField)(input, id, typed.get(input.name));
    const message = html("p", { id: `${id}-message`, class: "message" });
    const label = html("label", { for: id, class: "name" }, input.name);
    field.control.setAttribute("aria-describedby", message.id);
    const element = html(
      "div",
      { class: "field" },
      html("div", { class: "row" }, label, ...field.beside),
      ...field.below,
      html("div", { "aria-live": "polite" }, message),
    );
    return { ...field, input, message, element };
  });
  container.replaceChildren(...fields.map((field) => field.element));

  return {
    values: () => Object.fromEntries(fields.map(({ input, read }) => [input.name, read()])),

    /** Boxes that hold no number, in the shape of the API's errors. */
    blanks: () =>
      fields
        .filter(({ read }) => Number.isNaN(read()))
        .map(({ input }) => ({ field: input.name, message: "enter a number" })),

    showMessages(errors, warnings) {
      for (const { input, control, message } of fields) {
        const error = errors.find(({ field }) => field === input.name);
        const warning = warnings.find(({ field }) => field === input.name);
        const text = error ? sentence(error.message) : warning ? warningText(input, warning) : "";
        if (message.textContent !== text) message.textContent = text;
        message.className = `message ${error ? "error" : "warning"}`;
        control.setAttribute("aria-invalid", Boolean(error));
      }
    },
  };
}
