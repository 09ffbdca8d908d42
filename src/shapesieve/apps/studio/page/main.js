// Start the page, and draw the parts of it that frame the rest.

import { startArrivals } from "./arrivals.js";
import { button, iconButton, switcher } from "./controls.js";
import { byId, h, render } from "./dom.js";
import { startExplanation } from "./explanation.js";
import { refreshFolder } from "./files.js";
import { startImages } from "./images.js";
import { startKeys } from "./keys.js";
import { learningPanel, startLearning } from "./learning.js";
import { startLive, switchMode } from "./live.js";
import { complain, startMessages } from "./messages.js";
import { startOverlay } from "./overlay.js";
import { startPointer } from "./pointer.js";
import { readerPanel } from "./reader.js";
import { startResults } from "./results.js";
import { canSave, openSaving, savedThing, startSaving } from "./saving.js";
import { posesPanel, searchPanel } from "./settings.js";
import { shapesPanel, startShapes } from "./shapes.js";
import { startStages } from "./stages.js";
import { set, state, watch } from "./state.js";
import { startToolbar } from "./toolbar.js";
import { startViewer } from "./viewer.js";
import { loadWork, redo, undo } from "./work.js";

const MODES = [
  ["find", "Find shapes"],
  ["read", "Read text"],
];

function drawTop() {
  render(
    byId("top"),
    h(
      "div.brand",
      null,
      h("img", { src: "icon.svg", alt: "" }),
      h("strong", null, "shapesieve studio"),
      h("span.note.name", null, state.folder.name),
    ),
    switcher("Job", MODES, state.mode, switchMode),
    h(
      "div.row.actions",
      null,
      iconButton("undo", "Undo", undo, { disabled: !state.canUndo }),
      iconButton("redo", "Redo", redo, { disabled: !state.canRedo }),
      button(`Save ${savedThing()}`, openSaving, { class: "primary", disabled: !canSave() }),
    ),
  );
}

function drawSide() {
  const panels =
    state.mode === "find" ? [shapesPanel, posesPanel, searchPanel] : [readerPanel, learningPanel];
  const content = panels.map((panel) => panel());
  render(byId("side"), h("div", { key: state.mode }, content));
}

/** The address keeps the mode and the image, so that a reload comes back to them. */
function recordPlace() {
  const place = new URLSearchParams({ mode: state.mode, image: state.image ?? "" });
  history.replaceState(null, "", `#${place}`);
}

async function start() {
  const place = new URLSearchParams(location.hash.slice(1));
  set({ image: place.get("image"), mode: null });
  await Promise.all([loadWork(), refreshFolder()]);
  for (const startPart of [
    ...[startLive, startViewer, startOverlay, startPointer, startToolbar, startImages],
    ...[startArrivals, startShapes, startResults, startExplanation, startStages, startLearning],
    ...[startSaving, startKeys],
  ]) {
    startPart();
  }
  watch((s) => [s.folder, s.mode, s.canUndo, s.canRedo, canSave()], drawTop);
  watch((s) => [s.mode, s.work, s.shape, s.previews, s.folder, s.image, s.activity], drawSide);
  watch((s) => [s.useLeftOut], drawSide);
  watch((s) => [s.mode, s.image], recordPlace);
  switchMode(place.get("mode") === "read" ? "read" : "find");
}

startMessages();
start().catch(complain);
