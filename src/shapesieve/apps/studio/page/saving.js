// Saving the model or reader, and the code that then gives the same result.

import { post } from "./api.js";
import { button, fault, iconButton, note } from "./controls.js";
import { byId, h, render } from "./dom.js";
import { refreshFolder } from "./files.js";
import { set, state, watch } from "./state.js";

const names = { model: "model.sieve", reader: "reader.sieve" };

export const savedThing = () => (state.mode === "find" ? "model" : "reader");
export const canSave = () => Boolean(state.image && state.question);
export const openSaving = () => canSave() && set({ saving: {} });

async function save(replace) {
  const { work, image, mode } = state;
  const settings = mode === "find" ? { matching: work.matching } : { reading: work.reading };
  const body = { ...settings, image, name: names[savedThing()], replace };
  set({ saving: { pending: true } });
  const saving = await post(`save-${savedThing()}`, body).catch((error) => ({
    error: error.message,
    taken: error.status === 409,
  }));
  if (state.saving) set({ saving });
  await refreshFolder();
}

function snippet(title, kind) {
  const copy = async () => {
    await navigator.clipboard.writeText(state.saving[kind]);
    set({ saving: { ...state.saving, copied: kind } });
  };
  const label = state.saving.copied === kind ? "Copied" : "Copy";
  return [
    h(
      "div.heading",
      null,
      h("h2", null, title),
      button(label, copy, { "aria-label": `Copy ${title}` }),
    ),
    h("pre", { id: kind, tabindex: 0 }, state.saving[kind]),
  ];
}

function content({ pending, error, taken, name }) {
  const thing = savedThing();
  const onsubmit = (event) => (event.preventDefault(), save(false));
  const oninput = ({ target }) => ((names[thing] = target.value), set({ saving: {} }));
  const input = { type: "text", value: names[thing], required: true, autofocus: true, oninput };
  return [
    h(
      "div.heading",
      null,
      h("h1", { id: "saving-title" }, `Save the ${thing}`),
      iconButton("close", "Close", () => set({ saving: null })),
    ),
    h(
      "form.row",
      { onsubmit },
      h("input.grow", { ...input, "aria-label": "File name" }),
      h("button.primary", { disabled: pending }, "Save"),
    ),
    h("div.row", null, fault(error), taken && button("Replace it", () => save(true))),
    name
      ? [
          h("p.saved", null, `Saved as ${name}. These give what you see for ${state.image}:`),
          snippet("Command", "command"),
          snippet("Python", "python"),
        ]
      : note(`It goes into the folder “${state.folder.name}”. You then get the code that uses it.`),
  ];
}

export function startSaving() {
  const dialog = byId("saving");
  dialog.onclose = () => dialog.open || set({ saving: null });
  watch(
    (s) => [s.saving],
    () => {
      if (!state.saving) return dialog.close();
      render(dialog, content(state.saving));
      if (!dialog.open) dialog.showModal();
    },
  );
}
