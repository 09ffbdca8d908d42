// The strip of images, each with what was found in it.

import { address } from "./api.js";
import { chooseAnyFiles } from "./arrivals.js";
import { button, counted, iconButton, note } from "./controls.js";
import { afterRender, byId, h, render } from "./dom.js";
import { filesOf, resultOf, set, state, watch } from "./state.js";

const MOST_FRAMES = 40;

function frames({ size, items }) {
  const frame = ({ corners }) => h("polygon", { points: corners.join(" ") });
  return h("svg", { viewBox: `0 0 ${size.join(" ")}` }, items.slice(0, MOST_FRAMES).map(frame));
}

function badge(result) {
  if (result.error) return h("span.badge.bad", { title: result.error }, "!");
  const count = result.items.length;
  return h("span.badge", { class: count && "good", title: counted(count, "result") }, count);
}

function thumbnail({ name, stamp }) {
  const result = state.results.get(name);
  const picture = h("img", {
    key: `${name} ${stamp}`,
    loading: "lazy",
    src: address("thumbnail", { name, stamp }),
    alt: "",
    fetchpriority: "low",
    onerror: ({ target }) => (target.hidden = true),
    draggable: "false",
  });
  return button(
    [
      h("span.frame", null, picture, result?.items && frames(result), result && badge(result)),
      h("span.name", null, name),
    ],
    () => set({ image: name }),
    {
      class: resultOf(name) ? "thumbnail" : "thumbnail stale",
      title: name,
      "aria-label": name,
      "aria-current": name === state.image,
    },
  );
}

const drawn = new WeakMap();

/** Of a thousand thumbnails, one changes with each result. */
function rememberedThumbnail(file) {
  const inputs = [state.results.get(file.name), resultOf(file.name), file.name === state.image];
  if (!drawn.get(file)?.inputs.every((input, index) => input === inputs[index])) {
    drawn.set(file, { inputs, element: thumbnail(file) });
  }
  return drawn.get(file).element;
}

function drawImages() {
  const images = filesOf("image");
  render(
    byId("images"),
    h(
      "div.heading",
      null,
      h("h2", null, "Images"),
      iconButton("plus", "Add images", chooseAnyFiles),
    ),
    h(
      "div.strip",
      null,
      images.map(rememberedThumbnail),
      state.folder.cut_short && note("The folder holds more. Start the studio in a smaller one."),
    ),
  );
}

export function stepImage(step) {
  const names = filesOf("image").map(({ name }) => name);
  set({ image: names[names.indexOf(state.image) + step] ?? state.image });
}

export function startImages() {
  const scroll = () => {
    const current = byId("images").querySelector("[aria-current=true]");
    current?.scrollIntoView({ block: "nearest", inline: "nearest", container: "nearest" });
  };
  watch((s) => [s.folder, s.image, s.results, s.question], drawImages);
  watch(
    (s) => [s.image],
    () => afterRender(scroll),
  );
}
