// The Teach page's training: starting a job, following it, and the models that came of it.

import { about, get, refreshAbout, send } from "./api.js";
import { byId, enable, fill, h, refill } from "./dom.js";
import { JobView } from "./job.js";
import { counted, percent, sentence, shortPath } from "./words.js";

const LEFT_OUT_SHOWN = 50;
const USES = { "library,uploads": "in use", library: "in use: Library", uploads: "in use: Identify" };
const KINDS = { taught: "Taught", "built in": "Built in", file: "From a file" };
const view = new JobView("job", byId("job"));
let labels = { counts: {} };
let onNewModel = () => {};

/** Show the models, and pick up a job that is already running. */
export async function showTraining(afterModelChange) {
  onNewModel = afterModelChange;
  const [job] = await Promise.all([get("job"), showModels(), showLeftOut()]);
  if (job.state === "running") run(async () => job);
}

export function showLabelTotal(given = labels) {
  const { counts, fewest, built_in: known } = (labels = given);
  const [pairs, extend] = [Object.entries(counts), byId("extend").checked];
  const total = pairs.reduce((sum, [, count]) => sum + count, 0);
  const enough = pairs.filter(([label, count]) => label !== "other" && (count >= fewest || (extend && known.includes(label))));
  const ready = enough.length >= (extend ? 1 : 2);
  const advice = ready
    ? "Ten or more for each, by several artists, make a useful model."
    : `Training needs ${extend ? `a label with ${fewest} recordings` : `two labels with ${fewest} recordings each`}.`;
  const sum = total ? `${counted(total, "recording")} under ${counted(pairs.length, "label")}. ` : "None yet. ";
  fill(byId("label-total"), sum, h("span", { class: "quiet" }, advice));
  enable(byId("train"), ready && !view.busy);
}

async function showLeftOut() {
  const files = await get("labels/left-out");
  const row = (file) => h("li", { title: file.path }, h("bdi", {}, shortPath(file)), " (", h("bdi", {}, file.label), `): ${file.reason}`);
  byId("left-out").hidden = !files.length;
  fill(
    byId("left-out"),
    h("summary", { class: "failed" }, `Train and Export leave out ${counted(files.length, "labelled file")}, away or unusable`),
    h("ul", { class: "quiet name" }, files.slice(0, LEFT_OUT_SHOWN).map(row), files.length > LEFT_OUT_SHOWN && h("li", {}, "and more")),
  );
}

async function run(start) {
  if (view.busy) return;
  tell("");
  const ended = view.follow(start).catch((error) => ({ state: "failed", error: error.message }));
  showLabelTotal();
  const job = await ended;
  showLabelTotal();
  await Promise.all([refreshAbout(), showModels()]).finally(() => tell(outcome(job), job.state === "failed"));
  if (job.kind === "use" && job.state === "done") await onNewModel();
}

/** The list of models may be long, and the button that was pressed far from here. */
function tell(words, failed = false) {
  Object.assign(byId("job-outcome"), { textContent: words, className: failed ? "failed" : "" });
  if (failed) byId("job-outcome").scrollIntoView({ block: "nearest" });
}

function outcome({ state, kind, error, stale }) {
  if (state === "failed") return `It failed. ${sentence(error)}`;
  if (state !== "done") return "Stopped.";
  if (kind === "train") return "Your model is ready, below.";
  const rest = stale ? ` The next scan updates the ${counted(stale, "track")} that it must decode again.` : "";
  return `The library and Identify now use ${about.model.title}.${rest}`;
}

async function showModels() {
  refill(byId("models"), (await get("models")).map(modelRow));
}

function modelRow({ name, title, kind, used_by, path, labels, figures, notes, has_report }) {
  const address = `models/${encodeURIComponent(name)}`;
  const button = (text, onclick, style = "plain") => h("button", { class: style, "aria-label": `${text} ${title}`, onclick }, text);
  const change = async (...request) => (await send(...request), showModels());
  const rename = (wanted = prompt("A new name for the model", title)) => wanted && change("PUT", `${address}/title`, { title: wanted });
  const remove = () => confirm(`Remove “${title}” and its report? Your labels stay.`) && change("DELETE", address);
  const [low, high] = figures?.accuracy_interval.map(percent) ?? [];
  return h(
    "li",
    { "data-id": name },
    h(
      "div",
      { class: "spread" },
      h("h3", { class: "name" }, title),
      used_by.length > 0 && h("span", { class: "tag given" }, USES[used_by]),
      used_by.length < 2 && button("Use", () => run(() => send("POST", `${address}/use`)), ""),
    ),
    figures && h("p", {}, `${percent(figures.accuracy)} right on ${counted(figures.n, "held-out recording")}.`),
    figures && low !== high && h("p", { class: "quiet" }, `The true figure is likely between ${low} and ${high}.`),
    notes.map((note) => h("p", { class: "quiet" }, note)),
    kind === "taught" &&
      h(
        "div",
        { class: "actions" },
        has_report && h("a", { class: "button plain", href: `/api/${address}/report`, target: "_blank" }, "Read the report"),
        button("Rename", () => rename()),
        !used_by.length && button("Remove", remove),
      ),
    h(
      "details",
      { class: "quiet" },
      h("summary", {}, `${KINDS[kind]}, ${counted(labels.length, "label")}`),
      h("p", {}, labels.join(", ")),
      path && h("p", {}, h("code", {}, path)),
    ),
  );
}

byId("train").addEventListener("click", () => Promise.all([run(() => send("POST", `models?extend=${byId("extend").checked}`)), showLeftOut()]));
byId("extend").addEventListener("change", () => showLabelTotal());
byId("export").addEventListener("click", showLeftOut);
