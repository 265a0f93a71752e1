// The user's own talas, which the library keeps.

import { get, refreshAbout, send } from "./api.js";
import { byId } from "./dom.js";
import { sentence } from "./words.js";

export function editThekas(onSaved) {
  const form = byId("thekas");
  const say = (text, failed) => Object.assign(byId("thekas-outcome"), { textContent: text, className: failed ? "failed" : "quiet" });
  const fail = (error) => say(sentence(error.message), true);

  byId("own-thekas").addEventListener("toggle", async () => {
    if (!form.toml.value) await get("thekas").then(({ toml }) => (form.toml.value ||= toml), fail);
  });
  form.file.addEventListener("change", async ({ target }) => {
    form.toml.value = await target.files[0].text();
    target.value = "";
  });
  byId("open-thekas").addEventListener("click", () => form.file.click());
  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    try {
      await send("PUT", "thekas", { toml: form.toml.value });
      await refreshAbout();
    } catch (error) {
      return fail(error);
    }
    say("Saved. Scans look for them too.");
    onSaved();
  });
}
