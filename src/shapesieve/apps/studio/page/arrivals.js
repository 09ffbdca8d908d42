// Files that are dropped, pasted or chosen with no set purpose. Each is used as its kind suggests.

import { addFiles, chooseFiles, refreshFolder } from "./files.js";
import { chooseReader } from "./reader.js";
import { addShapeFile } from "./shapes.js";
import { set, state } from "./state.js";

function useAsItComes(file) {
  if (file.kind === "image") set({ image: file.name });
  else if (state.mode === "read" && file.kind !== "drawing") {
    chooseReader(file);
  } else return addShapeFile(file);
}

export const chooseAnyFiles = () => chooseFiles(useAsItComes);

export function startArrivals() {
  const mark = (dropping) => document.body.classList.toggle("dropping", dropping);
  addEventListener("dragover", (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    mark(true);
  });
  addEventListener("dragleave", (event) => event.relatedTarget || mark(false));
  addEventListener("drop", (event) => {
    if (!event.dataTransfer.files.length) return;
    event.preventDefault();
    mark(false);
    addFiles([...event.dataTransfer.files], useAsItComes);
  });
  addEventListener("paste", ({ clipboardData }) => {
    if (clipboardData.files.length) addFiles([...clipboardData.files], useAsItComes);
  });
  addEventListener("focus", refreshFolder);
}
