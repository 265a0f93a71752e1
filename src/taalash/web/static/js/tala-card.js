// The tala in words, as a written theka and as a wheel. It follows the playback from section to section.

import { about } from "./api.js";
import { matrasOf, placeAt } from "./cycle.js";
import { fill, h } from "./dom.js";
import { NOT_HEARD, verdict } from "./findings.js";
import { Wheel } from "./wheel.js";
import { bestGuess, sentence } from "./words.js";

const WITHOUT_CYCLE = {
  ...NOT_HEARD,
  no_tala: ["No tala", "No steady cycle of drum strokes was heard, as in an alap or in music without tabla."],
  unsure: ["Not sure", "There is drumming, but no cycle that taalash knows."],
};

export const hasCycle = (section) => Boolean(section.scores && section.matra_times.length);

export const isOnlyGuessed = (row) => Boolean(row.scores) && row.sections.some(hasCycle) && !row.sections.some((one) => one.label);

export class TalaCard {
  #card;
  #sections = [];
  #shown = null;
  #wheel = null;
  #cells = [];

  constructor(card) {
    this.#card = card;
  }

  say(answer, explanation, ...more) {
    [this.#sections, this.#shown] = [[], null];
    fill(this.#card, verdict("Tala", answer, explanation), more);
  }

  /** A guess is not drawn unasked, or every drum machine would get a wheel. */
  offerGuess(row, onWanted) {
    const button = h("button", { class: "guess", onclick: onWanted }, `Show the nearest, ${bestGuess(row)}`);
    this.say("Not sure", `${sentence(row.reason ?? "it is unclear")} This music may be in no tala at all.`, button);
  }

  show(row) {
    const sections = row.sections.filter(hasCycle);
    if (!sections.length) return this.say(...WITHOUT_CYCLE[row.status]);
    this.#sections = sections;
    this.#describe(sections.find((section) => section.sam_times[0] === row.sam_times[0]) ?? sections[0]);
  }

  follow(time) {
    if (!this.#shown) return;
    const section = time > 0 && this.#sections.find(({ start, end }) => start <= time && time < end);
    if (section && section !== this.#shown) this.#describe(section);
    const place = section ? placeAt(section, time) : null;
    this.#wheel.turnTo(place);
    this.#cells.forEach((cell, number) => cell.classList.toggle("now", place !== null && number === Math.floor(place)));
  }

  #describe(section) {
    const name = bestGuess(section);
    const matras = matrasOf(about.talas[name]);
    const tempo = `${Math.round(section.matras_per_minute)} matras a minute (${section.laya}).`;
    const said =
      section.status === "ok"
        ? [name, `A cycle of ${matras.length}, at ${tempo}`]
        : ["Not sure", `${sentence(section.reason ?? "it is unclear")} Nearest is ${name}, at ${tempo}`];
    this.#cells = matras.map((matra) => h("span", { class: "matra" }, matra.bol, h("small", {}, matra.sign)));
    const vibhags = about.talas[name].vibhags.map((_, vibhag) =>
      h("span", { class: "vibhag" }, this.#cells.filter((_, place) => matras[place].vibhag === vibhag)),
    );
    const signs = "× is sam, a number is a tali (clap), and 0 is khali (wave). Dots on the waveform mark each sam.";
    const words = h(
      "div",
      {},
      verdict("Tala", ...said),
      h("p", { class: "theka" }, vibhags),
      h("p", { class: "quiet" }, `The theka as it is taught. ${signs}`),
    );
    [this.#shown, this.#wheel] = [section, new Wheel(name, matras)];
    fill(this.#card, words, this.#wheel.element);
  }
}
