// Chooses the page from the address (`#library`, or `#teach/12` for a track), and shows whatever goes wrong.

import { about, get, refreshAbout } from "./api.js";
import { byId, isShortcut } from "./dom.js";
import * as identify from "./identify.js";
import * as library from "./library.js";
import * as teach from "./teach.js";
import { sentence } from "./words.js";

const PAGES = { identify, library, teach };
let current = null;

async function route() {
  const [wanted, id] = location.hash.slice(1).split("/");
  const name = Object.hasOwn(PAGES, wanted) ? wanted : "identify";
  current?.player.pause();
  current?.leave?.();
  for (const other of Object.keys(PAGES)) {
    byId(`${other}-page`).hidden = other !== name;
    document.querySelector(`nav a[href="#${other}"]`).ariaCurrent = other === name ? "page" : null;
  }
  if (current) byId(`${name}-page`).querySelector("h1").focus();
  const page = (current = PAGES[name]);
  await refreshAbout();
  byId("version").textContent = `taalash ${about.version}`;
  await page.enter(/^\d+$/.test(id) ? await get(`tracks/${id}`) : null);
}

window.addEventListener("hashchange", route);
window.addEventListener("unhandledrejection", ({ reason }) => {
  byId("trouble").textContent = sentence(reason.message);
});
for (const kind of ["click", "keydown"]) {
  document.addEventListener(kind, () => (byId("trouble").textContent = ""), { capture: true });
}
document.addEventListener("keydown", (event) => {
  if (event.key !== " " || !isShortcut(event) || event.target.matches("button, summary")) return;
  event.preventDefault();
  current.player.toggle();
});
// A button that was clicked would keep the focus, and Space would then press it again instead of playing.
document.addEventListener("click", (event) => event.detail && event.target.closest("button")?.blur(), { capture: true });
route();
