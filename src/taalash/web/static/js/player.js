// A play button and a waveform to seek in. A format that the browser cannot play is converted by the server.

import { fill, h } from "./dom.js";
import { drawWaveform } from "./waveform.js";
import { clock, sentence } from "./words.js";

const CONVERTING = "Converting it for this browser…";
const SEEK_KEYS = { ArrowLeft: -5, ArrowRight: 5, PageDown: -60, PageUp: 60, Home: -1e6, End: 1e6 };

/** It sends `time` whenever its position changes, `state` when it starts or stops, `ended` and `failed`. */
export class Player extends EventTarget {
  source = null;
  /** Whether this source has been played or sought in. */
  moved = false;
  #audio = h("audio", { preload: "metadata" });
  #button = h("button", { class: "play primary", onclick: () => this.toggle() });
  #canvas = h("canvas", { role: "slider", tabindex: 0, "aria-label": "Position", "aria-valuemin": 0 });
  #elapsed = h("span");
  #note = h("span", { role: "status" });
  #length = h("span");
  #loading = new AbortController();
  #peaks = [];
  #sams = [];
  #duration = 0;
  #wanted = false;
  #converted = false;
  #unplayable = false;
  #frame = 0;

  constructor(container) {
    super();
    container.classList.add("player");
    const times = h("p", { class: "times quiet" }, this.#elapsed, this.#note, this.#length);
    fill(container, this.#button, this.#canvas, times, this.#audio);

    this.#audio.addEventListener("play", () => this.#want(true));
    this.#audio.addEventListener("pause", () => this.#want(false));
    this.#audio.addEventListener("ended", () => this.dispatchEvent(new Event("ended")));
    this.#audio.addEventListener("error", () => this.#recover());
    this.#audio.addEventListener("seeking", () => this.#draw());
    this.#canvas.addEventListener("click", (event) => this.seek((event.offsetX / this.#canvas.clientWidth) * this.#duration));
    this.#canvas.addEventListener("keydown", (event) => {
      if (!Object.hasOwn(SEEK_KEYS, event.key)) return;
      event.preventDefault();
      this.seek(this.time + SEEK_KEYS[event.key]);
    });
    new ResizeObserver(() => this.#draw()).observe(this.#canvas);
    matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => this.#draw());
    this.#want(false);
  }

  get time() {
    return this.#audio.currentTime;
  }

  get playing() {
    return this.#wanted;
  }

  async load(source, { play = false } = {}) {
    this.#loading.abort();
    const { signal } = (this.#loading = new AbortController());
    this.source = source;
    [this.#peaks, this.#sams, this.#duration] = [[], [], source.duration ?? 0];
    this.#converted = this.#unplayable = this.moved = false;
    this.#note.textContent = "";
    this.#setAddress(source.address, 0);
    this.#want(play);
    if (play) this.play();
    try {
      const outline = await source.waveform(signal);
      if (signal.aborted) return;
      [this.#peaks, this.#duration] = [outline.peaks, outline.duration];
      this.#draw();
      if (source.address) return;
      if (outline.browser_seeks) this.#begin(source.original());
      else await this.#convert(signal, { repack: outline.browser_plays });
    } catch (error) {
      if (signal.aborted) return;
      if (source.address) this.#explain(error.message); // it may still play, without a waveform
      else this.#giveUp(error.message);
    }
  }

  unload() {
    this.#loading.abort();
    this.source = null;
    this.#setAddress(null, 0);
    this.#want(false);
  }

  /** A list of times for each section. */
  showSams(times) {
    this.#sams = times;
    this.#draw();
  }

  play() {
    if (this.#unplayable) return;
    this.moved = true;
    this.#want(true);
    if (!this.#audio.src) return;
    // Every other failure comes as the element's `error` event.
    this.#audio.play().catch((error) => error.name === "NotAllowedError" && this.#want(false));
  }

  pause() {
    this.#audio.pause();
    this.#want(false);
  }

  toggle() {
    if (this.#wanted) this.pause();
    else if (this.source) this.play();
  }

  seek(seconds) {
    this.moved = true;
    this.#audio.currentTime = Math.min(Math.max(seconds, 0), this.#duration);
    this.#draw();
  }

  #setAddress(address, time) {
    if (this.#audio.src.startsWith("blob:")) URL.revokeObjectURL(this.#audio.src);
    if (address) this.#audio.src = address;
    else this.#audio.removeAttribute("src");
    this.#audio.load();
    this.#audio.currentTime = time;
  }

  #begin(address) {
    this.#setAddress(address, this.time);
    if (this.#wanted) this.play();
  }

  async #convert(signal, { repack = false } = {}) {
    this.#converted = !repack;
    this.#note.textContent ||= CONVERTING;
    const address = await this.source.converted(signal, repack);
    if (signal.aborted) return;
    if (this.#note.textContent === CONVERTING) this.#note.textContent = "";
    this.#begin(address);
  }

  #recover() {
    const { signal } = this.#loading;
    if (!this.#converted) this.#convert(signal).catch((error) => signal.aborted || this.#giveUp(error.message));
    else this.#giveUp(this.#note.textContent || "it cannot be played");
  }

  #explain(cause) {
    this.#note.textContent = sentence(cause.replace(`${this.source.name}: `, ""));
  }

  #giveUp(cause) {
    this.#explain(cause);
    this.#unplayable = true;
    this.pause();
    this.dispatchEvent(new Event("failed"));
  }

  #want(playing) {
    this.#wanted = playing;
    this.#button.classList.toggle("playing", playing);
    this.#button.setAttribute("aria-label", playing ? "Pause" : "Play");
    this.dispatchEvent(new Event("state"));
    this.#draw();
  }

  #draw() {
    cancelAnimationFrame(this.#frame);
    if (this.#wanted) this.#frame = requestAnimationFrame(() => this.#draw());
    const share = (seconds) => seconds / (this.#duration || Infinity);
    const sams = this.#sams.map((times) => times.map(share));
    drawWaveform(this.#canvas, { peaks: this.#peaks, sams, progress: share(this.time) });
    this.#elapsed.textContent = clock(this.time);
    this.#length.textContent = clock(this.#duration);
    this.#canvas.setAttribute("aria-valuemax", Math.ceil(this.#duration));
    this.#canvas.setAttribute("aria-valuenow", Math.floor(this.time));
    this.#canvas.setAttribute("aria-valuetext", clock(this.time));
    this.dispatchEvent(new Event("time"));
  }
}
