// The Teach page's labels from what the files' tags and names already say.

import { get, send } from "./api.js";
import { byId, fill, h, refill } from "./dom.js";
import { counted, trackName } from "./words.js";

const SHOWN = 20;
let onLabels = () => {};
let turn = Promise.resolve();
let asked = 0;

/** A large library takes seconds, so one request runs at a time, and only the latest counts. */
export function showProposals(afterChange = onLabels) {
  onLabels = afterChange;
  const number = ++asked;
  const isLatest = () => number === asked;
  return (turn = turn.catch(() => {}).then(() => isLatest() && list(isLatest)));
}

async function list(isLatest) {
  const doubted = byId("doubted").checked;
  const { proposals, more } = await get(`proposals?limit=${SHOWN}&doubted=${doubted}`);
  if (!isLatest()) return;
  const amount = `${more ? "More than " : ""}${counted(proposals.length, "proposal")}`;
  const kind = doubted ? "in doubt" : "from genre tags, titles and folder names";
  byId("proposed").textContent = `${proposals.length ? amount : "No proposal"} ${kind}.`;
  byId("accept-all").hidden = doubted || !proposals.length;
  refill(byId("proposals"), proposals.map(proposalRow));
}

function proposalRow({ track, label, tala, origin, evidence, note }) {
  const name = trackName(track);
  const button = (text, action) => h("button", { class: "plain", "aria-label": `${text} ${name}`, onclick: () => action([track.id]) }, text);
  const overrule = async () => {
    await send("PUT", `tracks/${track.id}/${label ? "label" : "tala"}`, label ? { label } : { tala });
    return done("Saved as your own word.");
  };
  return h(
    "li",
    { "data-id": track.id, title: track.path },
    h(
      "div",
      { class: "name" },
      h("p", {}, h("bdi", {}, name), " ", [label, tala].filter(Boolean).map((text) => h("bdi", { class: note ? "tag" : "tag ok" }, text))),
      h("p", { class: "quiet" }, origin === "tags" ? "Tagged “" : "Named “", h("bdi", {}, evidence), "”", note && `, but ${note}`),
    ),
    h(
      "div",
      { class: "actions" },
      h("a", { class: "button plain", href: `#teach/${track.id}`, "aria-label": `Open ${name}` }, "Open"),
      note ? button("Accept anyway", overrule) : button("Accept", accept),
      button("Reject", reject),
    ),
  );
}

async function accept(ids) {
  const { count, run } = await send("POST", "proposals/accept", { ids });
  if (!run) return; // the second of a double click
  const undo = async () => (await send("DELETE", `labels/runs/${run}`), done("Taken back."));
  return done(`Accepted ${counted(count, "proposal")}. `, h("button", { class: "plain", onclick: undo }, "Take that back"));
}

async function reject(ids) {
  await send("POST", "proposals/reject", { ids });
  return done("Rejected. It is not proposed again.");
}

async function done(...words) {
  fill(byId("proposal-outcome"), words);
  await Promise.all([showProposals(), onLabels()]);
  if (document.activeElement === document.body) byId("proposals").focus({ preventScroll: true });
}

byId("accept-all").addEventListener("click", () => accept("all"));
byId("doubted").addEventListener("change", () => showProposals());
