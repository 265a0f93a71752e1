// The Teach page's labelling: one track, and a key for each label.

import { about, get, send } from "./api.js";
import { byId, enable, fill, h, isShortcut } from "./dom.js";
import { Player } from "./player.js";
import { Queue } from "./queue.js";
import { trackSource } from "./sources.js";
import { showLabelTotal, showTraining } from "./training.js";
import { confidence, labelName, ranked, trackName, trackOrigin } from "./words.js";

const KEYS = [..."1234567890qwertyuiopasdfghjklzcvbnm"];
const [OTHER, OTHER_KEY] = ["other", "x"];
const ENDS = {
  doubt: "There is no more music to label. To add some, run “taalash scan FOLDER”.",
  labelled: "There are no more labelled tracks.",
};

export const player = new Player(byId("teach-player"));
// In the order in which they were met, so that a new label moves no other label's key.
const ownLabels = new Set();
let labels = null;
let keyed = new Map();
let queue = null;
let turn = Promise.resolve();

/** Quick keys must not overtake one another, or a label would land on the wrong track. */
function inTurn(action) {
  const done = turn.then(action);
  turn = done.catch(() => {});
  return done;
}

export function enter(track) {
  return Promise.all([showTraining(() => restart()), restart(track)]);
}

function restart(first) {
  return inTurn(async () => {
    queue = new Queue(byId("queue").value, first);
    await Promise.all([queue.move(0), countLabels()]);
    byId("saved").textContent = "Space plays and pauses.";
    show();
  });
}

async function countLabels() {
  labels = await get("labels");
  for (const label of Object.keys(labels.counts).sort()) ownLabels.add(label);
  showLabelTotal(labels);
}

function give(label) {
  return inTurn(async () => {
    if (!queue.current) return;
    const path = `tracks/${queue.current.id}/label`;
    const track = await (label === null ? send("DELETE", path) : send("PUT", path, { label }));
    queue.noteLabel(track);
    const outcome = track.given_label ? ["Saved: ", h("bdi", {}, labelName(track.given_label))] : "Removed the label";
    fill(byId("saved"), outcome, " for ", h("bdi", {}, trackName(track)));
    await Promise.all([queue.move(label === null ? 0 : 1), countLabels()]);
    show();
  });
}

function move(step) {
  return inTurn(async () => {
    await queue.move(step);
    show();
  });
}

function show() {
  const track = queue.current;
  byId("pupil").hidden = !track;
  Object.assign(byId("queue-end"), { hidden: Boolean(track), textContent: ENDS[byId("queue").value] });
  byId("unlabel").hidden = !track?.given_label;
  enable(byId("back"), queue.hasEarlier);
  enable(byId("skip"), Boolean(track));
  if (!track) return player.pause();

  const guesses = ranked(track.scores).slice(0, 3).map(([label, score]) => `${label} ${confidence(score)}`);
  byId("pupil-name").textContent = trackName(track);
  byId("pupil-name").title = track.path;
  const heard = guesses.length ? `The model hears ${guesses.join(", ")}` : "The model hears no music";
  fill(byId("pupil-guess"), h("bdi", {}, trackOrigin(track)), " · ", heard);
  showKeys(track);
  if (player.source?.id !== track.id) player.load(trackSource(track), { play: player.playing });
}

function showKeys(track) {
  const offered = { forms: labels.forms, genres: labels.genres, model: about.model.labels, own: [] };
  const names = new Set([...offered[byId("vocabulary").value], ...ownLabels]);
  names.delete(OTHER);
  const pairs = [...[...names].map((name, place) => [KEYS[place], name]), [OTHER_KEY, OTHER]];
  const counts = new Map(Object.entries(labels.counts));
  const focused = [...byId("labels").children].indexOf(document.activeElement);
  const buttons = pairs.map(([key, name]) =>
    h(
      "button",
      { "aria-keyshortcuts": key, "aria-pressed": name === track.given_label, onclick: () => give(name) },
      key && h("kbd", { "aria-hidden": true }, key),
      h("bdi", {}, labelName(name)),
      counts.has(name) && h("span", { class: "quiet" }, counts.get(name)),
    ),
  );
  fill(byId("labels"), buttons);
  buttons[focused]?.focus();
  keyed = new Map(pairs);
}

const COMMANDS = new Map([
  ["ArrowLeft", () => move(-1)],
  ["ArrowRight", () => move(1)],
  ["Delete", () => give(null)],
]);

document.addEventListener("keydown", (event) => {
  if (byId("teach-page").hidden || !queue || !isShortcut(event)) return;
  const label = keyed.get(event.key.toLowerCase());
  const command = label ? () => give(label) : COMMANDS.get(event.key);
  if (!command) return;
  event.preventDefault();
  command();
});

// After a choice with the mouse, focus leaves the list, or the next label's key would change the choice instead.
let pointing = false;
for (const [id, onChange] of [["queue", () => restart()], ["vocabulary", () => move(0)]]) {
  byId(id).addEventListener("pointerdown", () => (pointing = true));
  byId(id).addEventListener("keydown", () => (pointing = false));
  byId(id).addEventListener("change", ({ target }) => {
    if (pointing) target.blur();
    return onChange();
  });
}
byId("back").addEventListener("click", () => move(-1));
byId("skip").addEventListener("click", () => move(1));
byId("unlabel").addEventListener("click", () => give(null));
byId("new-label").addEventListener("submit", async (event) => {
  event.preventDefault();
  await give(event.target.label.value);
  event.target.reset();
  document.activeElement.blur();
});
