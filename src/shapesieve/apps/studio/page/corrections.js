// Readings beside their true text, which the user types or confirms.

import { fixed, iconButton, textInput } from "./controls.js";
import { h } from "./dom.js";
import { boxAround, cornersOf, overlap } from "./geometry.js";
import { set, state } from "./state.js";
import { edit } from "./work.js";

const SAME_LINE = 0.5;

function lineOf(reading, correction, folding) {
  const fold = ({ text }) => [...text.normalize()].map((own) => folding[own] ?? own).join("");
  const right = reading && correction && fold(reading) === fold(correction);
  const verdict = folding && correction?.text ? (right ? "right" : "wrong") : "";
  return { reading, correction, verdict, corners: reading?.corners ?? cornersOf(correction.box) };
}

/** An image's readings, each with the correction that lies on it, then the other corrections. */
export function linesOf(image) {
  const left = new Set(state.work.corrections.filter((own) => own.image === image));
  const { items = [], folding } = state.results.get(image) ?? {};
  const lines = items.map((reading) => {
    const shared = ({ box }) => overlap(box, boxAround(reading.corners));
    const [closest] = [...left].sort((a, b) => shared(b) - shared(a));
    const found = closest && shared(closest) > SAME_LINE && left.delete(closest);
    return lineOf(reading, found ? closest : null, folding);
  });
  const unread = [...left].map((correction) => lineOf(null, correction, folding));
  return [...lines, ...unread].map((line, index) => ({ ...line, index }));
}

export function addMissedText(box) {
  const { image } = state;
  edit((work) => work.corrections.push({ image, text: "", box, drawn: true }));
  const { index } = linesOf(image).find(
    (line) => line.correction === state.work.corrections.at(-1),
  );
  set({ chosen: { image, index }, tool: "move" });
}

/** An empty text takes the correction away. */
function correct({ image, correction, corners }, text) {
  const place = state.work.corrections.indexOf(correction);
  edit(({ corrections }) => {
    if (place < 0 && text) corrections.push({ image, text, box: boxAround(corners), drawn: false });
    else if (text) corrections[place].text = text;
    else if (place >= 0) corrections.splice(place, 1);
  });
}

function truthField(row) {
  const shown = row.correction?.text ?? row.reading.text;
  const change = (text, input) => {
    input.value = text.trim() || (row.reading?.text ?? "");
    correct(row, text.trim());
  };
  // Enter on an unchanged text confirms it, and goes on to the next line.
  const onkeydown = ({ key, target }) => {
    if (key !== "Enter") return;
    if (!row.correction && target.value === shown) correct(row, shown);
    const next = target.closest("tr").nextElementSibling;
    target.blur();
    next?.click();
    next?.querySelector("input").select();
  };
  const action = row.correction
    ? iconButton("close", "Forget this text", () => correct(row, ""))
    : iconButton("check", "This reading is right", () => correct(row, shown));
  const props = { class: "code", "aria-label": "True text", placeholder: "type it", onkeydown };
  return h("span.row", null, textInput(shown, change, props), action);
}

function verdictBadges({ image, verdict, reading }) {
  const { lesson, reading: settings } = state.work;
  const leftOut = settings.learned && lesson?.left_out.includes(image);
  const word = verdict === "wrong" && !reading ? "missed" : verdict;
  return [
    h("span.badge", { class: { right: "good", wrong: "bad" }[verdict] }, word || "unchecked"),
    leftOut && h("span.note", { title: "Left out of the learning, to test it" }, " left out"),
  ];
}

export const READING_COLUMNS = [
  {
    title: "Read",
    value: ({ reading }) => reading?.text ?? "",
    cell: ({ reading }) => h("span.code", null, reading?.text),
  },
  {
    title: "Confidence",
    numeric: true,
    value: ({ reading }) => reading?.confidence ?? 0,
    cell: ({ reading }) => reading && fixed(reading.confidence, 2),
  },
  {
    title: "True text",
    help: "Type over a wrong reading, or confirm a right one",
    cell: truthField,
  },
  { title: "Check", value: ({ verdict }) => verdict, cell: verdictBadges },
];
