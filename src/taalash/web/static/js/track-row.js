// One track in the library's list.

import { h } from "./dom.js";
import { caption, clock, confidence, labelName, trackName, trackOrigin } from "./words.js";

function genre(track) {
  if (track.given_label) {
    return [h("bdi", { class: "tag given" }, labelName(track.given_label)), " ", h("span", { class: "quiet" }, "yours")];
  }
  const sureness = track.status === "ok" && h("span", { class: "quiet" }, confidence(track.confidence));
  return [h("bdi", { class: `tag ${track.status}` }, caption(track)), " ", sureness];
}

export function trackRow(track, { onPlay, onSimilar }) {
  const name = trackName(track);
  const isMusic = track.status === "ok" || track.status === "unsure";
  const link = (text, page) =>
    h("a", { class: "button plain", href: `#${page}/${track.id}`, "aria-label": `${text} ${name}` }, text);
  const origin = track.error
    ? h("p", { class: "quiet failed" }, track.error.replace(`${track.path}: `, ""))
    : h("p", { class: "quiet" }, trackOrigin(track));
  return h(
    "li",
    { "data-id": track.id },
    track.error ? h("span") : h("button", { class: "play", "aria-label": `Play ${name}`, onclick: () => onPlay(track) }),
    h("div", { class: "titles", title: track.path }, h("p", {}, name), origin),
    h(
      "div",
      { class: "facts" },
      h("p", {}, genre(track)),
      h("p", { class: "quiet" }, track.tala && `${track.tala}, ${Math.round(track.matras_per_minute)}`),
      h("p", { class: "quiet length" }, track.duration === null ? null : clock(Math.round(track.duration))),
    ),
    h(
      "div",
      { class: "actions" },
      isMusic && h("button", { class: "plain", "aria-label": `Similar to ${name}`, onclick: () => onSimilar(track) }, "Similar"),
      !track.error && [link("Identify", "identify"), link("Label", "teach")],
    ),
  );
}
