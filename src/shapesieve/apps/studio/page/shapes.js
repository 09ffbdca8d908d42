// The classes of the model: teaching, adding from files, and their cards.

import { ask, post } from "./api.js";
import {
  button,
  checkField,
  counted,
  fault,
  field,
  group,
  iconButton,
  note,
  numberInput,
  pairField,
  select,
  textInput,
} from "./controls.js";
import { byId, h } from "./dom.js";
import { chooseFiles } from "./files.js";
import { centreOf } from "./geometry.js";
import { tell } from "./messages.js";
import { fileNamed, set, state, watch } from "./state.js";
import { reveal } from "./viewer.js";
import { edit } from "./work.js";

const MOST_PREVIEWS = 12;
const shapes = () => state.work.matching.shapes;
const keyOf = (shape) => JSON.stringify([{ ...shape, label: "" }, fileNamed(shape.file)?.stamp]);

export const originOf = (shape) => shape.origin ?? centreOf(shape.box);
export const previewOf = (shape) => state.previews.get(keyOf(shape));
export const editShape = (change, index = state.shape) =>
  edit((work) => change(work.matching.shapes[index]));

function unusedLabel(stem, number = 1) {
  const label = number === 1 && stem !== "shape" ? stem : `${stem}-${number}`;
  return shapes().some((shape) => shape.label === label) ? unusedLabel(stem, number + 1) : label;
}

function add(shape) {
  edit((work) => work.matching.shapes.push(shape));
  set({ shape: shapes().length - 1, tool: "move", level: null, edgeStep: null });
}

export async function teach(image, box, polygon = [], stem = "shape") {
  const kept = await post("crop", { image, box });
  const label = unusedLabel(stem);
  add({ kind: "taught", label, image, ...kept, polygon, strokes: [], origin: null });
  reveal(image, kept.box);
}

export async function moveBox(box) {
  const index = state.shape;
  const kept = await post("crop", { image: state.image, box });
  editShape((shape) => Object.assign(shape, kept), index);
}

export async function addShapeFile({ name: file, kind }) {
  const stem = file.replace(/^.*\/|\.[^.]*$/g, "");
  if (kind === "saved")
    throw new Error(`${file} cannot be edited. If it is a reader, choose it under Read text.`);
  if (state.mode !== "find") return tell(`${file} was added to the folder.`);
  if (kind === "image") await teach(file, null, [], stem);
  else if (kind === "font") add({ kind, file, characters: "0123456789", size: 48, light: false });
  else add({ kind, label: unusedLabel(stem), file, pixels_per_unit: 1, filled: null });
}

const requested = new Set();

function loadPreviews() {
  const wanted = () => new Set(shapes().map(keyOf));
  shapes().forEach(async (source) => {
    const key = keyOf(source);
    if (state.previews.has(key) || requested.has(key)) return;
    requested.add(key);
    const preview = await ask("preview", { source });
    requested.delete(key);
    const keys = wanted();
    set({ previews: new Map([...state.previews, [key, preview]].filter(([k]) => keys.has(k))) });
  });
}

function templatePicture({ size: [width, height], picture, points }) {
  const dots = points.map((value, at) => (at % 2 ? ` ${value}h0` : `M${value}`)).join("");
  return h(
    "svg.template",
    { viewBox: `-0.5 -0.5 ${width} ${height}` },
    h("image", { href: picture, x: -0.5, y: -0.5, width, height }),
    h("path", { d: dots }),
  );
}

const SOURCE_FIELDS = {
  taught: (shape, setter) => [
    pairField(
      "Origin",
      "The point whose position a match reports, in pixels of the taught image",
      originOf(shape),
      setter("origin"),
      "any",
      ["x", "y"],
    ),
    h(
      "div.row",
      null,
      shape.origin && button("Centre the origin", () => setter("origin")(null)),
      shape.strokes.length > 0 && button("Clear the paint", () => setter("strokes")([])),
    ),
  ],
  drawing: (shape, setter) => [
    field(
      "Pixels per unit",
      "How large one unit of the drawing is in the images",
      numberInput(shape.pixels_per_unit, setter("pixels_per_unit"), { min: 0 }),
    ),
    field(
      "Appears as",
      "Whether the images show the drawing's lines, or the part that they bound",
      select(
        [
          [null, "Lines or solid"],
          [false, "Lines"],
          [true, "Solid"],
        ],
        shape.filled,
        setter("filled"),
      ),
    ),
  ],
  font: (shape, setter) => [
    field("Characters", "Each becomes a class", textInput(shape.characters, setter("characters"))),
    field(
      "Size in pixels",
      "The font size. Capitals are about 0.7 of it tall",
      numberInput(shape.size, setter("size"), { min: 6, step: 1 }),
    ),
    checkField("Light text on dark", null, shape.light, setter("light")),
  ],
};

function summary(shape, templates) {
  if (!templates?.length) return shape.file ?? shape.image;
  if (shape.kind === "font") return counted(templates.length, "class", "classes");
  return counted(templates[0].points.length / 2, "edge point");
}

function card(shape, index) {
  const { templates, error } = previewOf(shape) ?? {};
  const open = index === state.shape;
  const setter = (name) => (value) => editShape((own) => (own[name] = value), index);
  const rename = (label, input) =>
    label.trim() ? setter("label")(label.trim()) : (input.value = shape.label);
  const toggle = () => {
    set({ shape: open ? null : index, tool: "move" });
    if (open || !fileNamed(shape.image)) return;
    reveal(shape.image, shape.box);
    byId("stage").scrollIntoView({ block: "nearest" }); // on a narrow screen it is far above
  };
  const remove = () => {
    edit((work) => work.matching.shapes.splice(index, 1));
    set({ shape: null });
  };
  const name = shape.label ?? shape.file;
  const picture = templates?.length ? templatePicture(templates[0]) : h("span.template");
  return h(
    "div.shape",
    { class: open && "open" },
    h(
      "div.row",
      null,
      button(picture, toggle, { class: "bare", title: "Edit", "aria-label": `Edit ${name}` }),
      h(
        "div.grow",
        null,
        shape.kind === "font"
          ? h("div.name", null, name)
          : textInput(name, rename, {
              "aria-label": "Label",
              title: "Shapes of one label are one class",
            }),
        h(
          "div.row.spread",
          null,
          h("span.note.name", null, summary(shape, templates)),
          button(open ? "Done" : "Edit", toggle, { class: "link", "aria-expanded": open }),
        ),
      ),
      iconButton("remove", `Remove ${name}`, remove),
    ),
    fault(error),
    open && SOURCE_FIELDS[shape.kind](shape, setter),
    open &&
      shape.kind !== "taught" &&
      h("div.templates", null, templates?.slice(0, MOST_PREVIEWS).map(templatePicture)),
  );
}

function fileMenu() {
  const usable = state.folder.files.filter(({ kind }) => kind === "drawing" || kind === "font");
  const actions = [
    [null, "Add from a file…"],
    [() => chooseFiles(addShapeFile), "Choose an SVG, DXF, font or picture…"],
    ...(state.image ? [[() => addShapeFile(fileNamed(state.image)), "This whole image"]] : []),
    ...usable.map((file) => [() => addShapeFile(file), file.name]),
  ];
  const onchange = ({ target }) => {
    actions[target.selectedIndex][0]?.();
    target.selectedIndex = 0;
  };
  const options = actions.map(([action, name]) =>
    h("option", { hidden: !action, selected: !action }, name),
  );
  return h("select", { onchange, "aria-label": "Add a shape from a file" }, options);
}

export const shapesPanel = () =>
  group(
    "Shapes",
    !shapes().length && note("Drag a box around a shape in the image to teach it."),
    h("div.stack", null, shapes().map(card)),
    fileMenu(),
  );

export function startShapes() {
  watch((s) => [s.work.matching.shapes, s.folder], loadPreviews);
}
