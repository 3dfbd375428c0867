// Building and updating elements. Names, levels and wording only ever become text.
export const byId = (id) => document.getElementById(id);

function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children);
  return element;
}

export const html = (tag, attributes = {}, ...children) =>
  fill(document.createElement(tag), attributes, children);

export const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

/** Writes only what differs, which spares the caret, a drag, and a screen reader's listener. */
export function set(element, properties) {
  for (const [name, value] of Object.entries(properties)) {
    if (element[name] !== value) element[name] = value;
  }
}

export const setText = (id, textContent) => set(byId(id), { textContent });

/** `choices` lists [value, label] pairs. If none is `chosen`, the menu asks for one. */
export function setMenu(menu, choices, chosen) {
  const position = choices.findIndex(([value]) => value === chosen);
  const wanted = choices.map(([value, label]) => html("option", { value }, label));
  if (position < 0) wanted.unshift(html("option", { disabled: "" }, "Choose…"));
  const isSame = (option, index) => option.isEqualNode(menu.options[index]);
  if (wanted.length !== menu.length || !wanted.every(isSame)) menu.replaceChildren(...wanted);
  set(menu, { selectedIndex: Math.max(0, position) });
}
