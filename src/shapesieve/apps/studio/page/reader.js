// The choice of reader and pattern.

import {
  button,
  field,
  group,
  note,
  pairField,
  checkField,
  select,
  textInput,
} from "./controls.js";
import { h } from "./dom.js";
import { chooseFiles } from "./files.js";
import { progress } from "./learning.js";
import { regionField } from "./settings.js";
import { filesOf, state } from "./state.js";
import { edit } from "./work.js";

const BUILTIN = {
  plate: "Licence plates",
  print: "Printed text",
  digits7: "Seven-segment",
  "dot-matrix": "Dot matrix",
};
const FILE_KINDS = { font: "font", saved: "file" };

const setReader = (choice) =>
  edit(({ reading }) =>
    Object.assign(reading, { reader: { ...reading.reader, ...choice }, learned: null }),
  );

export function chooseReader({ name, kind }) {
  if (!FILE_KINDS[kind]) throw new Error(`${name} is neither a font nor a saved reader.`);
  setReader({ kind: FILE_KINDS[kind], name });
}

function readerMenu({ kind, name }) {
  const options = [
    ...Object.entries(BUILTIN).map(([name, title]) => [{ kind: "builtin", name }, title]),
    ...Object.entries(FILE_KINDS).flatMap(([fileKind, kind]) =>
      filesOf(fileKind).map(({ name }) => [{ kind, name }, name]),
    ),
  ];
  if (!options.some(([choice]) => choice.name === name)) options.push([{ kind, name }, name]);
  return select(options, { kind, name }, setReader, { "aria-label": "Reader" });
}

export function readerPanel() {
  const { reader, pattern, scan } = state.work.reading;
  const setAngle = (angle) => edit((work) => (work.reading.scan.angle = angle));
  return group(
    "Reader",
    field(
      "Reader",
      "A built-in reader, or a font or saved reader in the folder",
      readerMenu(reader),
    ),
    reader.kind === "font" &&
      field(
        "Alphabet",
        "Each character that can occur, written out. The default is the digits, the capitals and -./:",
        textInput(reader.alphabet, (alphabet) => setReader({ alphabet }), {
          placeholder: "digits, capitals",
          class: "code",
        }),
      ),
    !state.activity.learning && progress(state.activity),
    button("Add a font or reader file…", () => chooseFiles(chooseReader)),
    field(
      "Pattern",
      "A regular expression that the whole text must fit",
      textInput(pattern, (text) => edit((work) => (work.reading.pattern = text)), {
        placeholder: "any text",
        "aria-label": "Pattern",
        class: "code",
      }),
    ),
    note("For example, ", h("span.code", null, "[A-Z]{3}[0-9]{4}")),
    checkField("The text may be turned", null, Boolean(scan.angle), (turned) =>
      setAngle(turned ? [-180, 180] : null),
    ),
    scan.angle && pairField("Angle", "Degrees counter-clockwise", scan.angle, setAngle, 5),
    regionField(),
  );
}
