// The tools above the image, the hint below it, and the notes that lie on it.

import { chooseAnyFiles } from "./arrivals.js";
import { button, icon, iconButton } from "./controls.js";
import { byId, h, render } from "./dom.js";
import { explanationCard } from "./explanation.js";
import { centreOf } from "./geometry.js";
import { editedShape, set, state, watch } from "./state.js";
import { activeTool, isAvailable, TOOLS } from "./tools.js";
import { awayFrom, closeUp, fit, painter, view, zoomBy } from "./viewer.js";

export const ZOOM_STEP = 1.5;

function toolButtons(forShape) {
  const toolButton = ([id, tool]) =>
    button([icon(id), h("span", null, tool.name)], () => set({ tool: id }), {
      class: "quiet tool",
      title: `${tool.name} (${tool.key.toUpperCase()})`,
      "aria-label": tool.name,
      "aria-pressed": tool === activeTool(),
      disabled: !state.image || (id === "why" && !state.question),
    });
  return Object.entries(TOOLS)
    .filter(([, tool]) => isAvailable(tool) && (tool.where === "shape") === forShape)
    .map(toolButton);
}

function drawToolbar() {
  render(
    byId("toolbar"),
    h("div.row", null, toolButtons(false)),
    h(
      "div.row",
      null,
      iconButton("minus", "Zoom out (-)", () => zoomBy(1 / ZOOM_STEP)),
      button(`${Math.round(100 * view.zoom)}%`, () => zoomBy(1 / view.zoom), {
        class: "quiet zoom",
        title: "Show at full size",
      }),
      iconButton("plus", "Zoom in (+)", () => zoomBy(ZOOM_STEP)),
      button("Fit", fit, { class: "quiet", title: "Show the whole image (0)" }),
    ),
  );
}

const shapeBar = () =>
  h(
    "div.card.shape-bar",
    { class: awayFrom(centreOf(editedShape().box)) },
    toolButtons(true),
    activeTool().brush &&
      h("input", {
        type: "range",
        min: 2,
        max: 60,
        value: state.brush,
        title: "Brush size",
        "aria-label": "Brush size",
        oninput: ({ target }) => set({ brush: target.valueAsNumber }),
      }),
    button("Done", () => set({ shape: null, tool: "move" })),
  );

const welcome = () =>
  h(
    "div.centred",
    null,
    h("h1", null, "Drop images here"),
    h(
      "p",
      null,
      `They are copied into the folder “${state.folder.name}”, and stay on this computer.`,
    ),
    button("Choose images", chooseAnyFiles, { class: "primary" }),
  );

function drawNotes() {
  const error = state.picture?.error ?? state.results.get(state.image)?.error;
  render(
    byId("notes"),
    !state.image && welcome(),
    error && h("div.card.bad", { role: "alert" }, error),
    state.explanation && explanationCard(),
    editedShape() && shapeBar(),
  );
}

function legend() {
  const key = (name, text) => h("span.key", { class: name }, text);
  if (state.mode === "read") return [key("seen", "right"), key("missing", "wrong")];
  if (state.level) return key("rejected", `survivors of the ${state.level} level`);
  if (editedShape()) return [key("kept", "kept edges"), key("ignored", "ignored")];
  if (state.edgeMap) return "Hue shows an edge's direction";
  return [key("seen", "matched edges"), key("missing", "missing")];
}

function drawHint() {
  const editing = editedShape() && activeTool() === TOOLS.move;
  const hint = editing ? "Paint out any blue edge that is not the shape's own." : activeTool().hint;
  render(byId("hint"), state.image && [h("span", null, hint), h("span.row", null, legend())]);
}

export function startToolbar() {
  painter(drawToolbar);
  const tools = (s) => [s.mode, s.image, s.tool, s.question, editedShape()];
  watch(tools, () => closeUp(activeTool().where === "shape"));
  watch(tools, drawToolbar);
  watch((s) => [...tools(s), s.level, s.edgeMap], drawHint);
  watch((s) => [...tools(s), s.picture, s.results.get(s.image), s.explanation], drawNotes);
}
