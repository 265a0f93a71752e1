// The parts that the genre's and the tala's cards share, the genre's card, and the timelines.

import { fill, h } from "./dom.js";
import { caption, clock, confidence, labelName, ranked } from "./words.js";

const SHOWN_SCORES = 5;
const HUES = [50, 190, 300, 130, 250, 90, 350];

export const NOT_HEARD = {
  not_music: ["Not music", "This sounds like speech, noise or silence."],
  too_short: ["Too short", "There is less than a second of sound to go by."],
};

export function verdict(heading, answer, explanation) {
  return [
    h("h2", { class: "eyebrow" }, heading),
    h("p", { class: "verdict" }, answer),
    h("p", { class: "quiet name" }, explanation),
  ];
}

function genreInWords(row, givenLabel) {
  if (givenLabel) return [labelName(givenLabel), `That is your label. The model says: ${caption(row)}`];
  if (!row.scores) return NOT_HEARD[row.status];
  const [best, share] = ranked(row.scores)[0];
  if (row.status === "ok") return [row.label, `${confidence(share)} confident.`];
  return ["Not sure", `Nearest is ${best}, but it may be a genre that this model does not know.`];
}

export function showGenre(card, row, { model, givenLabel }) {
  const said = genreInWords(row, givenLabel);
  if (!row.scores) return fill(card, verdict("Genre", ...said));
  const scores = ranked(row.scores).slice(0, SHOWN_SCORES);
  const bars = scores.map(([label, score]) =>
    h(
      "li",
      {},
      h("span", { class: "name" }, label),
      h("span", { class: "quiet" }, confidence(score)),
      h("span", { class: "bar", style: { "--share": `${100 * score}%` } }),
    ),
  );
  const credit = `Among the ${Object.keys(row.scores).length} genres of the model “${model}”.`;
  fill(
    card,
    verdict("Genre", ...said),
    h("ul", { class: `scores ${row.status}` }, bars),
    h("p", { class: "quiet name" }, credit),
  );
}

/** A heading and a strip of sections, each of which seeks to its start. Each label has a colour of its own. */
export function timeline(heading, row, seek, firstHue = 0) {
  const labels = [...new Set(row.sections.map((section) => section.label).filter(Boolean))];
  const share = (seconds) => `${(100 * seconds) / row.duration}%`;
  const buttons = row.sections.map((section) => {
    const described = `${caption(section)}, ${clock(section.start)} to ${clock(section.end)}`;
    const hue = HUES[(firstHue + Math.max(0, labels.indexOf(section.label))) % HUES.length];
    const style = { left: share(section.start), width: share(section.end - section.start), "--hue": hue };
    const attributes = { class: section.status, style, title: described, "aria-label": described };
    return h("button", { ...attributes, onclick: () => seek(section.start) }, caption(section));
  });
  return [
    h("span", { class: "quiet" }, heading),
    h("div", { class: "timeline", role: "group", "aria-label": `${heading} timeline` }, buttons),
  ];
}
