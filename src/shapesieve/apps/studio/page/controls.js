// Buttons, fields and tables that the panels share.

import { h } from "./dom.js";

const ICONS = {
  move: "M5 3l13 8-6 1.5L9 19z",
  box: "M4 5h16v14H4z",
  polygon: "M12 3l9 7-4 10H7L3 9z",
  why: "M12 3a9 9 0 100 18 9 9 0 000-18zM9.5 9.5a2.5 2.5 0 114 2c-1 .7-1.5 1-1.5 2.2M12 17v.1",
  region: "M4 9V4h5M15 4h5v5M20 15v5h-5M9 20H4v-5",
  ignore: "M8 20l-5-5L14 4l7 7-9 9zM8 10l7 7M12 20h9",
  restore: "M20 4L10 14M10 14c-4-1-3 5-7 5 4 3 10 1 7-5z",
  origin: "M12 2v7M12 15v7M2 12h7M15 12h7M12 12v.1",
  text: "M5 7V5h14v2M12 5v14M9 19h6",
  undo: "M8 5L3 10l5 5M3 10h12a5 5 0 010 10h-3",
  redo: "M16 5l5 5-5 5M21 10H9a5 5 0 000 10h3",
  plus: "M12 5v14M5 12h14",
  minus: "M5 12h14",
  close: "M6 6l12 12M18 6L6 18",
  check: "M4 13l5 5L20 7",
  remove: "M4 7h16M9 7V4h6v3M6 7l1 13h10l1-13",
};

export const icon = (name) =>
  h("svg.icon", { viewBox: "0 0 24 24", "aria-hidden": true }, h("path", { d: ICONS[name] }));

export const button = (label, onclick, props) =>
  h("button", { type: "button", onclick, ...props }, label);

export const iconButton = (name, title, onclick, props) =>
  button(icon(name), onclick, { class: "quiet square", title, "aria-label": title, ...props });

export const counted = (count, one, many = `${one}s`) =>
  `${count.toLocaleString("en")} ${count === 1 ? one : many}`;

export const fixed = (number, digits) => (Number(number.toFixed(digits)) + 0).toFixed(digits);

export const note = (...text) => h("p.note", null, text);
export const fault = (text) => text && h("p.fault", null, text);
export const group = (title, ...content) => h("section.group", null, h("h2", null, title), content);
export const more = (title, ...content) => h("details", null, h("summary", null, title), content);

export const field = (label, help, control) =>
  h("label.field", { title: help }, h("span", null, label), control);

/** Text that is no number is put back. With a `placeholder`, an empty field means null. */
export function numberInput(value, change, { whole = false, ...props } = {}) {
  const onchange = ({ target }) => {
    const number = whole ? Math.round(target.valueAsNumber) : target.valueAsNumber;
    if (Number.isFinite(number)) change(number);
    else if (props.placeholder && !target.validity.badInput) change(null);
    else target.value = value ?? "";
  };
  return h("input", { type: "number", step: whole ? 1 : "any", value, onchange, ...props });
}

export const textInput = (value, change, props) =>
  h("input", {
    type: "text",
    spellcheck: "false",
    autocomplete: "off",
    value,
    onchange: ({ target }) => change(target.value, target),
    ...props,
  });

export function pairField(label, help, pair, change, step, names = ["from", "to"]) {
  const end = (index) =>
    numberInput(pair[index], (number) => change(pair.with(index, number)), {
      step,
      "aria-label": `${label} ${names[index]}`,
    });
  const between = names[0] === "from" ? "to" : ",";
  return field(label, help, h("span.pair", null, end(0), between, end(1)));
}

export const checkField = (label, help, checked, change) =>
  h(
    "label.check",
    { title: help },
    h("input", { type: "checkbox", checked, onchange: ({ target }) => change(target.checked) }),
    label,
  );

/** `options` are pairs of a value of any type and its name. */
export function select(options, current, change, props) {
  const same = (value) => JSON.stringify(value) === JSON.stringify(current);
  return h(
    "select",
    { onchange: ({ target }) => change(options[target.selectedIndex][0]), ...props },
    options.map(([value, name]) => h("option", { selected: same(value) }, name)),
  );
}

export const switcher = (label, options, current, change) =>
  h(
    "div.switcher",
    { role: "group", "aria-label": label },
    options.map(([value, name]) =>
      button(name, () => change(value), { "aria-pressed": value === current }),
    ),
  );

/** A column has a `title`, a `cell` for a row, and perhaps `help`, `numeric` and a `head`. */
export function table(columns, rows, propsOf = () => null) {
  const align = (column) => ({ class: column.numeric && "numeric" });
  const head = (column) =>
    h(
      "th",
      { ...align(column), title: column.help, "aria-sort": column.order },
      column.head ?? column.title,
    );
  const line = (row) =>
    h(
      "tr",
      propsOf(row),
      columns.map((column) => h("td", align(column), column.cell(row))),
    );
  return h(
    "table",
    null,
    h("thead", null, h("tr", null, columns.map(head))),
    h("tbody", null, rows.map(line)),
  );
}
