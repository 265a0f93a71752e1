// The Library page. It holds one page of tracks, however many there are.

import { get } from "./api.js";
import { byId, enable, fill, h } from "./dom.js";
import { Player } from "./player.js";
import { trackSource } from "./sources.js";
import { trackRow } from "./track-row.js";
import { counted, trackName } from "./words.js";

const PAGE = 50;
const TYPING_PAUSE = 200;

export const player = new Player(byId("library-player"));
const filters = byId("filters");
let tracks = [];
let page = 1;
let seed = null;
let asking = new AbortController();
let typing = 0;

export async function enter() {
  const [contents] = await Promise.all([get("library"), list(page)]);
  byId("library-empty").hidden = contents.tracks > 0;
  byId("library-full").hidden = contents.tracks === 0;
  offer(filters.genre, "Any genre", contents.genres);
  offer(filters.tala, "Any tala", contents.talas);
}

function offer(select, anything, counts) {
  const chosen = select.value;
  const choices = new Map([...(chosen ? [[chosen, 0]] : []), ...Object.entries(counts)]);
  const options = [...choices].map(([name, count]) => h("option", { value: name }, `${name} (${count.toLocaleString("en")})`));
  fill(select, h("option", { value: "" }, anything), options);
  select.value = chosen;
}

function selection() {
  const query = new URLSearchParams(filters.show.value);
  for (const name of ["text", "genre", "tala", "order"]) if (filters[name].value) query.set(name, filters[name].value);
  if (seed) query.set("similar_to", seed.id);
  return query;
}

async function list(wanted) {
  asking.abort();
  asking = new AbortController();
  const [query, like] = [selection(), seed];
  byId("all-tracks").hidden = !like;
  const found = await get(`tracks?${query}&limit=${PAGE}&offset=${(wanted - 1) * PAGE}`, asking.signal).catch((error) => {
    if (error.name !== "AbortError") throw error;
  });
  if (!found) return;
  const pages = Math.max(1, Math.ceil(found.total / PAGE));
  if (wanted > pages) return list(pages);
  [tracks, page] = [found.tracks, wanted];

  const amount = found.total ? counted(found.total, "track") : "No track matches";
  fill(byId("found"), amount, like && [" like ", h("bdi", {}, trackName(like)), ", nearest first"]);
  fill(byId("tracks"), tracks.map((track) => trackRow(track, { onPlay: play, onSimilar: showSimilar })));
  byId("playlist").href = `/api/playlist?${query}`;
  byId("playlist").hidden = !found.total;
  byId("pager").hidden = pages === 1;
  byId("pages").textContent = pages.toLocaleString("en");
  Object.assign(byId("page"), { max: pages, value: page });
  enable(byId("earlier"), page > 1);
  enable(byId("later"), page < pages);
  filters.order.disabled = Boolean(like);
  markPlaying();
}

async function turnTo(wanted) {
  await list(wanted);
  byId("found").focus();
}

function showSimilar(track) {
  seed = track;
  filters.reset(); // the words that found this track would hide the others
  return turnTo(1);
}

function play(track) {
  if (player.source?.id === track.id) return player.toggle();
  byId("now-playing").hidden = false;
  byId("playing-name").textContent = trackName(track);
  player.load(trackSource(track), { play: true });
}

function markPlaying() {
  for (const row of byId("tracks").children) {
    const isCurrent = Number(row.dataset.id) === player.source?.id;
    row.setAttribute("aria-current", isCurrent);
    row.querySelector(".play")?.classList.toggle("playing", isCurrent && player.playing);
    row.querySelector(".play")?.setAttribute("aria-pressed", isCurrent && player.playing);
  }
}

player.addEventListener("state", markPlaying);
player.addEventListener("ended", () => {
  const place = tracks.findIndex((track) => track.id === player.source.id);
  const next = place >= 0 && tracks.slice(place + 1).find((track) => !track.error);
  if (next) play(next);
});
filters.addEventListener("submit", (event) => event.preventDefault());
filters.addEventListener("input", ({ target }) => {
  clearTimeout(typing);
  typing = setTimeout(() => list(1), target.name === "text" ? TYPING_PAUSE : 0);
});
byId("all-tracks").addEventListener("click", () => showSimilar(null));
byId("earlier").addEventListener("click", () => turnTo(page - 1));
byId("later").addEventListener("click", () => turnTo(page + 1));
byId("page").addEventListener("change", ({ target }) => list(Math.min(Math.max(1, Math.floor(target.value)), target.max)));
