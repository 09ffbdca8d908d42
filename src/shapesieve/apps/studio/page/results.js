// The panel under the image: the sortable table of results with their times, and the other tabs.

import { analysisTab, analyze } from "./analysis.js";
import { button, counted, fixed, note, switcher, table } from "./controls.js";
import { linesOf, READING_COLUMNS } from "./corrections.js";
import { afterRender, byId, h, render } from "./dom.js";
import { boxAround, centreOf, distance, holds } from "./geometry.js";
import { stagesTab } from "./stages.js";
import { filesOf, resultOf, set, state, watch } from "./state.js";
import { reveal, view } from "./viewer.js";

const MOST_ROWS = 300;
const milliseconds = (seconds) => `${fixed(1000 * seconds, seconds < 0.01 ? 1 : 0)} ms`;

const figure = (title, name, digits, help) => ({
  title,
  help,
  numeric: true,
  value: (row) => row[name],
  cell: (row) => fixed(row[name], digits),
});
const words = (title, name) => ({
  title,
  value: (row) => row[name],
  cell: (row) => h("span.name", { title: row[name] }, row[name]),
});

const MATCH_COLUMNS = [
  words("Label", "label"),
  figure("Score", "score", 2, "The share of the outline that the image shows"),
  figure("x", "x", 2),
  figure("y", "y", 2),
  figure("Angle", "angle", 2, "Degrees counter-clockwise"),
  figure("Scale", "scale", 3),
  figure("Clutter", "clutter", 2, "Edges on the shape that it was not taught with"),
  {
    ...figure("False alarms", "false_alarms", 0, "Matches this good that chance would give"),
    cell: (row) => row.false_alarms?.toExponential(0),
  },
];
const TIME_COLUMN = {
  ...figure("Time", "seconds", 0, "For the whole image, without decoding it"),
  cell: (row) => (row.seconds == null ? "" : milliseconds(row.seconds)),
};

function rowsOf(image) {
  const { items = [], seconds } = state.results.get(image) ?? {};
  const rows = state.mode === "read" ? linesOf(image) : items;
  return rows.map((row, index) => ({ ...row, image, index, seconds }));
}

function choose({ image, index, corners }) {
  set({ chosen: { image, index } });
  reveal(image, boxAround(corners));
}

/** Bring the chosen row into view, ready for typing if it has a field. */
export function showChosenRow() {
  set({ tab: "results" });
  afterRender(() => {
    const row = byId("results").querySelector("tr.chosen");
    row?.scrollIntoView({ block: "nearest", container: "nearest" });
    row?.querySelector("input")?.focus();
  });
}

export function chooseAt(point) {
  const gap = (row) => distance(centreOf(boxAround(row.corners)), point);
  const under = rowsOf(state.image).filter((row) => holds(boxAround(row.corners), point));
  const [nearest] = under.sort((a, b) => gap(a) - gap(b));
  set({ chosen: nearest ? { image: state.image, index: nearest.index } : null });
  if (nearest) showChosenRow();
}

function sortable(column) {
  if (!column.value) return column;
  const active = state.sort.column === column.title;
  const sort = { column: column.title, descending: active && !state.sort.descending };
  const order = active ? (state.sort.descending ? "descending" : "ascending") : null;
  return { ...column, order, head: button(column.title, () => set({ sort }), { class: "bare" }) };
}

function sorted(rows, column) {
  if (!column) return rows;
  const collator = new Intl.Collator(undefined, { numeric: true });
  const compare = column.numeric ? (a, b) => a - b : collator.compare;
  const sign = state.sort.descending ? -1 : 1;
  return rows.sort((a, b) => sign * compare(column.value(a), column.value(b)));
}

const searchedImages = () => filesOf("image").filter(({ name }) => resultOf(name));

function resultsTab() {
  const own = state.mode === "read" ? READING_COLUMNS : MATCH_COLUMNS;
  const columns = state.everyImage ? [words("Image", "image"), ...own, TIME_COLUMN] : own;
  const images = state.everyImage ? searchedImages().map(({ name }) => name) : [state.image];
  const rows = sorted(
    images.flatMap(rowsOf),
    columns.find(({ title }) => title === state.sort.column),
  );
  if (!rows.length) return emptyNote();
  const isChosen = (row) => row.image === state.chosen?.image && row.index === state.chosen.index;
  const shown = rows.filter((row, place) => place < MOST_ROWS || isChosen(row));
  const propsOf = (row) => ({
    key: `${row.image} ${row.index}`,
    class: isChosen(row) ? "pickable chosen" : "pickable",
    tabindex: state.mode === "find" && 0,
    onclick: () => choose(row),
    onkeyup: ({ key }) => key === "Tab" && choose(row),
  });
  return [
    table(columns.map(sortable), shown, propsOf),
    rows.length > MOST_ROWS && note(`The first ${MOST_ROWS} of ${counted(rows.length, "row")}.`),
  ];
}

function emptyNote() {
  let text = "";
  if (!state.question) text = "Teach a shape, and its matches appear here.";
  else if (state.slow && !state.results.size)
    text = "The first search can take up to a minute.";
  else if (resultOf(state.image)?.items && state.mode === "find") {
    text = "No match. To see why, choose “Why missed?” and click where one should be.";
  } else if (resultOf(state.image)?.items) {
    text = "Nothing was read. Try another reader, or choose “Add missed text” to teach this line.";
  }
  return h("p.empty", null, text);
}

function status() {
  const things = (count) =>
    state.mode === "read" ? counted(count, "reading") : counted(count, "match", "matches");
  const result = state.results.get(state.image);
  if (state.slow) return [h("span.spinner"), "Working…"];
  if (state.everyImage && state.question && state.tab === "results") {
    const answers = searchedImages().map(({ name }) => resultOf(name));
    const total = answers.reduce((sum, { items }) => sum + (items?.length ?? 0), 0);
    const images = counted(filesOf("image").length, "image");
    const done = answers.length === filesOf("image").length;
    return `${things(total)} in ${done ? images : `${answers.length} of ${images}`}`;
  }
  if (!result?.items) return "";
  const stopped = result.partial ? ", stopped early" : "";
  return `${things(result.items.length)} in ${milliseconds(result.seconds)}${stopped}`;
}

function tabs() {
  const names =
    state.mode === "read"
      ? { results: "Readings" }
      : { results: "Matches", stages: "Edges and levels", analysis: "Analysis" };
  const open = (tab) => {
    set({ tab, level: null, edgeStep: tab === "stages" ? Math.ceil(1 / view.zoom) : null });
    if (tab === "analysis") analyze();
  };
  const tabButton = ([tab, name]) =>
    button(name, () => open(tab), { role: "tab", "aria-selected": tab === state.tab });
  return h("div.tabs", { role: "tablist" }, Object.entries(names).map(tabButton));
}

function body() {
  const result = state.results.get(state.image);
  if (state.tab === "results") return resultsTab();
  if (!result?.items) return emptyNote();
  return state.tab === "stages" ? stagesTab(result) : analysisTab();
}

function drawResults() {
  const scopes = [
    [false, "This image"],
    [true, "All images"],
  ];
  render(
    byId("results"),
    h(
      "div.heading",
      null,
      tabs(),
      h("span.status", { role: "status", "aria-busy": !resultOf(state.image) }, status()),
      state.tab === "results" &&
        switcher("Rows", scopes, state.everyImage, (everyImage) => set({ everyImage })),
    ),
    h("div.scroll", { key: state.tab, role: "tabpanel" }, body()),
  );
}

function startDivider() {
  const divider = byId("divider");
  divider.onpointerdown = ({ pointerId }) => divider.setPointerCapture(pointerId);
  divider.onpointermove = ({ pointerId, clientY }) => {
    if (!divider.hasPointerCapture(pointerId)) return;
    document.body.style.setProperty("--results-height", `${innerHeight - clientY}px`);
  };
}

export function startResults() {
  startDivider();
  watch(
    (s) => [
      ...[s.results, s.question, s.slow, s.image, s.folder, s.work.corrections, s.work.lesson],
      ...[s.tab, s.everyImage, s.sort, s.chosen, s.level, s.edgeStep, s.edgeMap, s.analysis],
      s.survivors,
    ],
    drawResults,
  );
}
