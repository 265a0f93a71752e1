// Files and folders that are chosen or dropped. Of a folder, only the recordings are taken.

import { about } from "./api.js";
import { byId } from "./dom.js";

const isRecording = ({ name }) => !name.startsWith("._") && about.suffixes.some((end) => name.toLowerCase().endsWith(end));
const byName = (a, b) => a.localeCompare(b, [], { numeric: true });

async function filesBelow(entry) {
  if (entry.isFile) return isRecording(entry) ? [await new Promise((...settle) => entry.file(...settle))] : [];
  const [reader, entries] = [entry.createReader(), []];
  for (let batch; (batch = await new Promise((...settle) => reader.readEntries(...settle))).length; ) entries.push(...batch);
  entries.sort((a, b) => byName(a.name, b.name));
  return (await Promise.all(entries.map(filesBelow))).flat();
}

export function takeFiles(onFiles) {
  function take(files) {
    if (!files.length) throw new Error("there is no recording in that folder");
    onFiles(files);
  }
  for (const [button, input] of [["choose", "files"], ["choose-folder", "folder"]]) {
    byId(button).addEventListener("click", () => byId(input).click());
    byId(input).addEventListener("change", async ({ target }) => {
      const files = [...target.files];
      target.value = "";
      if (input === "folder") take(files.filter(isRecording).sort((a, b) => byName(a.webkitRelativePath, b.webkitRelativePath)));
      else if (files.length) take(files);
    });
  }

  // Anywhere in the window, since a file dropped beside the box would replace the page.
  // A browser asks with "dragenter" alone when the element under the pointer has just changed.
  for (const kind of ["dragenter", "dragover"]) {
    window.addEventListener(kind, (event) => {
      if (!event.dataTransfer.types.includes("Files")) return;
      event.preventDefault();
      byId("drop").classList.add("over");
    });
  }
  window.addEventListener("dragleave", () => byId("drop").classList.remove("over"));
  window.addEventListener("drop", async (event) => {
    const items = [...event.dataTransfer.items].filter((item) => item.kind === "file");
    if (!items.length) return;
    event.preventDefault();
    byId("drop").classList.remove("over");
    if (byId("identify-page").hidden) location.hash = "identify";
    const found = items.map((item) => (item.webkitGetAsEntry()?.isDirectory ? filesBelow(item.webkitGetAsEntry()) : item.getAsFile()));
    take((await Promise.all(found)).flat());
  });
}
