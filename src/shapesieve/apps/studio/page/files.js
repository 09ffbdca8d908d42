// The folder's files: listing them, and adding to them.

import { address, get, request } from "./api.js";
import { byId } from "./dom.js";
import { complain, tell } from "./messages.js";
import { fileNamed, filesOf, set, state } from "./state.js";

export async function refreshFolder() {
  const folder = await get("folder");
  if (JSON.stringify(folder) !== JSON.stringify(state.folder)) set({ folder });
  if (!fileNamed(state.image)) set({ image: filesOf("image")[0]?.name ?? null });
}

async function upload(file) {
  const limit = state.folder.upload_limit;
  if (file.size > limit) {
    throw new Error(`${file.name} is over ${limit / 1e6} MB. Copy it into the folder instead.`);
  }
  const response = await request(address("upload", { name: file.name }), {
    method: "POST",
    body: file,
  });
  return response.json();
}

export async function addFiles(files, use) {
  const added = [];
  if (files.length > 3) tell(`Adding ${files.length} files…`);
  for (const file of files) await upload(file).then((stored) => added.push(stored), complain);
  await refreshFolder();
  for (const file of added) {
    if (fileNamed(file.name)) await use(file);
    else complain(new Error(`${file.name} was added, but the folder is too full to list it.`));
  }
}

export function chooseFiles(use) {
  const chooser = byId("chooser");
  chooser.value = "";
  chooser.onchange = () => addFiles([...chooser.files], use);
  chooser.click();
}
