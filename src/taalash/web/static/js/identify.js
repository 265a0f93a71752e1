// The Identify page. Recordings are heard one at a time, the chosen one first.

import { about } from "./api.js";
import { byId, fill, h } from "./dom.js";
import { showGenre, timeline, verdict } from "./findings.js";
import { Player } from "./player.js";
import { recordWith } from "./recorder.js";
import { fileSource, trackSource } from "./sources.js";
import { TalaCard, hasCycle, isOnlyGuessed } from "./tala-card.js";
import { caption, sentence } from "./words.js";

export const player = new Player(byId("identify-player"));
const talaCard = new TalaCard(byId("tala"));
const entries = [];
let chosen = null;
let hearing = false;

export function enter(track) {
  if (!track) return;
  const known = entries.find((entry) => entry.source.id === track.id && entry.model === about.model.name);
  if (known) choose(Object.assign(known, { source: trackSource(track) }));
  else add([trackSource(track)]);
}

export const leave = recordWith(byId("record"), {
  onStart: () => player.pause(),
  onRecording: (file) => add([fileSource(file)]),
});

function add(sources) {
  const added = sources.map((source) => {
    const entry = { source, genre: null, tala: null, error: null, summary: h("span", { class: "quiet" }, "waiting") };
    entry.button = h("button", { onclick: () => choose(entry) }, h("bdi", {}, source.name), entry.summary);
    byId("recordings").append(h("li", {}, entry.button));
    return entry;
  });
  if (!added.length) return;
  entries.push(...added);
  byId("drop").classList.add("small");
  byId("recordings").hidden = entries.length < 2;
  choose(added[0]);
  hearAll();
}

async function hearAll() {
  if (hearing) return;
  hearing = true;
  const isWaiting = (entry) => !entry.tala && !entry.error;
  for (let entry; (entry = [chosen, ...entries].find(isWaiting)); ) {
    try {
      entry.summary.textContent = "listening";
      entry.model = about.model.name;
      entry.genre = await entry.source.timeline();
      if (entry === chosen) show(entry);
      entry.tala = await entry.source.tala();
      entry.summary.textContent = [caption(entry.genre), entry.tala.label].filter(Boolean).join(" · ");
    } catch (error) {
      entry.error = sentence(error.message.replace(`${entry.source.name}: `, ""));
      entry.summary.textContent = "failed";
    }
    if (entry === chosen) show(entry);
  }
  hearing = false;
}

function choose(entry) {
  chosen?.button.removeAttribute("aria-current");
  chosen = entry;
  entry.button.setAttribute("aria-current", "true");
  byId("answer").hidden = false;
  byId("answer-name").textContent = entry.source.name;
  player.load(entry.source);
  show(entry);
}

function show(entry) {
  const { source, genre, tala, error, model } = entry;
  const withheld = tala && isOnlyGuessed(tala) && !entry.guessWanted;
  const cycles = tala && !withheld ? tala.sections.filter(hasCycle) : [];
  const pending = error ? ["No answer", error] : ["Listening…", "The whole recording is heard."];
  byId("identify-player").hidden = byId("tala").hidden = Boolean(error && !genre);
  if (genre) showGenre(byId("genre"), genre, { model, givenLabel: source.givenLabel });
  else fill(byId("genre"), verdict("Genre", ...pending));
  if (withheld) talaCard.offerGuess(tala, () => show(Object.assign(entry, { guessWanted: true })));
  else if (tala) talaCard.show(tala);
  else talaCard.say(...pending);

  const seek = (seconds) => player.seek(seconds);
  fill(
    byId("timelines"),
    genre?.sections.length > 0 && timeline("Genre", genre, seek),
    cycles.length > 0 && timeline("Tala", tala, seek, 1),
  );
  byId("answer-note").textContent = (genre?.warnings ?? []).map(sentence).join(" ");
  player.showSams(cycles.flatMap((section) => section.sam_times));
}

player.addEventListener("time", () => talaCard.follow(player.time));
byId("choose").addEventListener("click", () => byId("files").click());
byId("files").addEventListener("change", ({ target }) => {
  add([...target.files].map(fileSource));
  target.value = "";
});

// Anywhere in the window, since a file dropped beside the box would replace the page.
window.addEventListener("dragover", (event) => {
  if (!event.dataTransfer.types.includes("Files")) return;
  event.preventDefault();
  byId("drop").classList.add("over");
});
window.addEventListener("dragleave", () => byId("drop").classList.remove("over"));
window.addEventListener("drop", (event) => {
  if (!event.dataTransfer.files.length) return;
  event.preventDefault();
  byId("drop").classList.remove("over");
  if (byId("identify-page").hidden) location.hash = "identify";
  add([...event.dataTransfer.files].map(fileSource));
});
