// The scan of the server's folders. Its progress shows on every page.

import { get, send } from "./api.js";
import { byId, enable } from "./dom.js";
import { JobView } from "./job.js";
import { counted, sentence } from "./words.js";

const REFRESH_MILLISECONDS = 1500;
const view = new JobView("scan", byId("scan"));

function outcome({ state, error, counts }) {
  if (state === "failed") return `The scan failed. ${sentence(error)}`;
  if (state !== "done") return state === "stopped" ? "The scan was stopped. Rescan goes on from there." : "";
  const news = { decoded: "new or changed", moved: "moved", removed: "removed", failed: "unreadable", unreachable: "away" };
  const told = Object.keys(news).filter((name) => counts[name]).map((name) => `${counts[name]} ${news[name]}`);
  return `Scanned ${counted(counts.tracks, "track")}: ${told.join(", ") || "nothing new"}.`;
}

/** Follow the latest scan, and any that Rescan starts. `onTracks` is called while they may be changing. */
export function watchScans(onTracks) {
  async function follow(start) {
    let due = 0;
    enable(byId("rescan"), false);
    byId("scanned").textContent = "";
    const job = await view
      .follow(start, async () => {
        if (Date.now() < due) return;
        await onTracks();
        due = Date.now() + REFRESH_MILLISECONDS;
      })
      .finally(() => enable(byId("rescan"), true));
    Object.assign(byId("scanned"), { textContent: outcome(job), className: job.state === "failed" ? "failed" : "quiet" });
    if (job.state !== "idle") await onTracks();
  }
  byId("rescan").addEventListener("click", () => follow(() => send("POST", "scan")));
  return follow(() => get("scan"));
}
