// A recording's sections and tempo: as strips that line up under the waveform, and as lists with times.

import { h, svg } from "./dom.js";
import { span } from "./findings.js";
import { caption, clock } from "./words.js";

const HUES = [50, 190, 300, 130, 250, 90, 350];
const LEAST_TEMPO_RANGE = 0.2; // of the tempo, so that a steady take is drawn as a level line

const share = (seconds, row) => `${(100 * seconds) / row.duration}%`;
const slipsOf = (section) => section.cycles.filter((cycle) => cycle.matras !== section.matras);

/** A heading and a strip of sections, each of which seeks to its start. Each label has a colour of its own. */
export function timeline(heading, row, seek, firstHue = 0) {
  const labels = [...new Set(row.sections.map((section) => section.label).filter(Boolean))];
  const buttons = row.sections.map((section) => {
    const described = `${caption(section)}, ${span(section)}`;
    const hue = HUES[(firstHue + Math.max(0, labels.indexOf(section.label))) % HUES.length];
    const style = { left: share(section.start, row), width: share(section.end - section.start, row), "--hue": hue };
    const attributes = { class: section.status, style, title: described, "aria-label": described };
    return h("button", { ...attributes, onclick: () => seek(section.start) }, caption(section));
  });
  return [
    h("span", { class: "quiet" }, heading),
    h("div", { class: "timeline", role: "group", "aria-label": `${heading} timeline` }, buttons),
  ];
}

/** The tempo of each cycle of these sections. A cycle with a matra too few or too many is shaded. */
export function tempoCurve(row, sections) {
  const tempos = sections.flatMap((section) => section.cycles.map((cycle) => cycle.matras_per_minute));
  if (tempos.length < 2) return null;
  const [low, high] = [Math.min(...tempos), Math.max(...tempos)];
  const height = (tempo) => 50 - (80 * (tempo - (low + high) / 2)) / Math.max(high - low, LEAST_TEMPO_RANGE * high);
  const line = ({ cycles }) => cycles.map(({ start, end, matras_per_minute: tempo }) => `${start},${height(tempo)} ${end},${height(tempo)}`);
  const range = [...new Set([low, high].map(Math.round))].join("–");
  const frame = { class: "tempo", viewBox: `0 0 ${row.duration} 100`, preserveAspectRatio: "none", role: "img" };
  return [
    h("span", { class: "quiet" }, "Tempo", h("small", {}, range)),
    svg(
      "svg",
      { ...frame, "aria-label": `Tempo curve, ${range} matras a minute` },
      sections.flatMap(slipsOf).map(({ start, end }) => svg("rect", { x: start, width: end - start, height: 100 })),
      sections.map((section) => svg("polyline", { points: line(section).join(" ") })),
    ),
  ];
}

/** The same as a list, with each slip under its section, if there is more to say than the card does. */
export function sectionList(heading, row, seek) {
  if (row.sections.length < 2 && !row.sections[0]?.playing) return null;
  const item = (start, times, ...words) =>
    h("li", {}, h("button", { class: "plain", onclick: () => seek(start) }, times), h("span", { class: "name" }, words));
  const items = row.sections.flatMap((section) => [
    item(section.start, span(section), caption(section), section.playing && h("span", { class: "quiet" }, ` · ${section.playing}`)),
    ...(section.cycles ? slipsOf(section) : []).map(({ start, matras }) =>
      item(start, clock(start), h("span", { class: "failed" }, `a cycle of ${matras} matras, not ${section.matras}`)),
    ),
  ]);
  return h("div", {}, h("h2", { class: "eyebrow" }, heading), h("ol", { "aria-label": heading }, items));
}
