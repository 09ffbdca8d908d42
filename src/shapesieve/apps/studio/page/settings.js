// The poses that the model covers, and what a match must meet.

import {
  button,
  checkField,
  field,
  group,
  more,
  numberInput,
  pairField,
  select,
} from "./controls.js";
import { h } from "./dom.js";
import { searchOptions, state } from "./state.js";
import { edit, tryOut } from "./work.js";

const POLARITIES = [
  ["same", "Same as taught"],
  ["either", "Same or inverted"],
  ["any", "Any, edge by edge"],
];

export const setPose = (name) => (value) => edit((work) => (work.matching.poses[name] = value));
export const setSearch = (name) => (value) => edit((work) => (work.matching.search[name] = value));

export function regionField() {
  const { region } = searchOptions(state.work);
  if (!region) return null;
  const clear = () => edit((work) => (searchOptions(work).region = null));
  const [x, y, width, height] = region;
  return h(
    "div.field",
    null,
    h("span", null, "Region"),
    h(
      "span.row.spread",
      null,
      h("span.name", null, `${width}×${height} at ${x}, ${y}`),
      button("Clear", clear, { class: "link", "aria-label": "Clear the region" }),
    ),
  );
}

export function posesPanel() {
  const { poses } = state.work.matching;
  const range = (name, label, help, step) =>
    pairField(label, help, poses[name], setPose(name), step);
  return group(
    "Ranges",
    range("angle", "Angle", "Degrees counter-clockwise. A narrower range is faster", 5),
    range("scale", "Scale", "Size relative to the taught shape. A narrower range is faster", 0.05),
    field(
      "Polarity",
      "Whether light and dark may swap. Shiny parts need Any",
      select(POLARITIES, poses.polarity, setPose("polarity")),
    ),
    more(
      "Mirror, aspect and shear",
      checkField("Mirror images too", null, poses.mirror, setPose("mirror")),
      range("aspect", "Aspect", "The scale along the shape's x over that along its y", 0.05),
      range("shear", "Shear", "Degrees of slant along the shape's x", 1),
    ),
  );
}

export function searchPanel() {
  const { search } = state.work.matching;
  const number = (name, label, help, props) =>
    field(label, help, numberInput(search[name], setSearch(name), { min: 0, ...props }));
  const slider = h("input", {
    type: "range",
    min: 0.3,
    max: 1,
    step: 0.01,
    value: search.min_score,
    "aria-label": "Min score",
    oninput: ({ target }) =>
      tryOut((work) => (work.matching.search.min_score = target.valueAsNumber)),
    onchange: ({ target }) => setSearch("min_score")(target.valueAsNumber),
  });
  return group(
    "Accept",
    field(
      "Min score",
      "The share of the outline that must show. Under 0.6 the search is slower",
      h("span.row", null, slider, h("span.figure", null, search.min_score.toFixed(2))),
    ),
    number("max_clutter", "Max clutter", "Edges on the shape that it was not taught with", {
      step: 0.05,
    }),
    regionField(),
    more(
      "Chance, colour and count",
      number("false_alarms", "False alarms", "Chance matches allowed in an image"),
      number("max_colour_difference", "Colour difference", "From 0 to 1. Try 0.1 on screenshots", {
        placeholder: "not checked",
        step: 0.05,
      }),
      number("max_matches", "Max matches", "Keep this many of the best", {
        placeholder: "all",
        whole: true,
      }),
    ),
  );
}
