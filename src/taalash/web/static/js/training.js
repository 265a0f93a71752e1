// The Teach page's training: starting a job, following it, and the models that came of it.

import { about, get, pause, refreshAbout, send } from "./api.js";
import { byId, enable, fill, h } from "./dom.js";
import { counted, percent, sentence } from "./words.js";

const POLL_MILLISECONDS = 400;

let ready = false;
let following = false;
let onNewModel = () => {};

/** Show the models, and pick up a job that is already running. */
export async function showTraining(afterModelChange) {
  onNewModel = afterModelChange;
  const [job] = await Promise.all([get("job"), showModels()]);
  if (job.state === "running") follow(job);
}

export function showLabelTotal({ counts, fewest }) {
  const pairs = Object.entries(counts);
  const total = pairs.reduce((sum, [, count]) => sum + count, 0);
  ready = pairs.filter(([label, count]) => label !== "other" && count >= fewest).length >= 2;
  const advice = ready
    ? "Ten or more for each, by several artists, make a useful model."
    : `Training needs two labels with ${fewest} recordings each.`;
  const given = total ? `${counted(total, "recording")} under ${counted(pairs.length, "label")}. ` : "None yet. ";
  fill(byId("label-total"), given, h("span", { class: "quiet" }, advice));
  enable(byId("train"), ready && !following);
}

async function follow(job) {
  if (following) return;
  setFollowing(true);
  try {
    for (; job.state === "running"; job = await get("job")) {
      showProgress(job);
      await pause(POLL_MILLISECONDS);
    }
  } finally {
    setFollowing(false);
  }
  await refreshAbout();
  await showModels();
  byId("job-outcome").textContent = outcome(job);
  byId("job-outcome").classList.toggle("failed", job.state === "failed");
  if (job.kind === "use" && job.state === "done") await onNewModel();
}

function setFollowing(now) {
  following = now;
  byId("job").hidden = !now;
  byId("job-outcome").textContent = "";
  enable(byId("train"), ready && !now);
  for (const button of byId("models").querySelectorAll("button")) enable(button, !now);
}

function showProgress({ kind, stage, done, total }) {
  byId("job-stage").textContent = total ? `${stage}: ${done} of ${total}` : `${stage}…`;
  if (total) byId("job-progress").value = done / total;
  else byId("job-progress").removeAttribute("value");
  byId("stop").hidden = kind !== "train";
}

function outcome({ state, kind, model, error, stale }) {
  if (state === "failed") return `It failed. ${sentence(error)}`;
  if (state !== "done") return "Stopped.";
  if (kind === "train") return "Your model is ready, below.";
  const rest = stale ? ` The next scan updates the ${counted(stale, "track")} that it must hear again.` : "";
  return `The library and Identify now use ${model}.${rest}`;
}

async function showModels() {
  const hadFocus = byId("models").contains(document.activeElement);
  fill(byId("models"), (await get("models")).map(modelRow));
  if (hadFocus) byId("models-heading").focus();
}

function modelRow({ name, path, digest, labels, figures, notes, has_report }) {
  const use = async () => follow(await send("POST", `models/${name}/use`));
  const choice =
    digest === about.model.digest
      ? h("span", { class: "tag given" }, "in use")
      : h("button", { "aria-label": `Use ${name}`, "aria-disabled": following, onclick: use }, "Use");
  const [low, high] = figures?.accuracy_interval.map(percent) ?? [];
  return h(
    "li",
    {},
    h("div", { class: "spread" }, h("h3", {}, name), choice),
    figures && h("p", {}, `${percent(figures.accuracy)} right on ${counted(figures.n, "held-out recording")}.`),
    figures && low !== high && h("p", { class: "quiet" }, `The true figure is likely between ${low} and ${high}.`),
    notes.map((note) => h("p", { class: "quiet" }, note)),
    has_report && h("a", { href: `/api/models/${name}/report`, target: "_blank" }, "Read the report"),
    h(
      "details",
      { class: "quiet" },
      h("summary", {}, `${path ? "Taught" : "Built in"}, ${counted(labels.length, "label")}`),
      h("p", {}, labels.join(", ")),
      path && h("p", {}, h("code", {}, path)),
    ),
  );
}

byId("train").addEventListener("click", async () => follow(await send("POST", "models")));
byId("stop").addEventListener("click", () => send("DELETE", "job"));
