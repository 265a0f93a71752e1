// A file from this computer and a track of the library, behind one face.

import { about, get, upload } from "./api.js";
import { trackName } from "./words.js";

export function fileSource(file) {
  async function ask(path, signal) {
    if (file.size > about.max_upload_mb * 1e6) {
      throw new Error(`it is larger than the limit of ${about.max_upload_mb} MB`);
    }
    return upload(path, file, signal);
  }
  const json = async (path, signal) => (await ask(path, signal)).json();
  return {
    name: file.name,
    // Whether the browser plays a file is learnt from its waveform's answer, so there is no address until then.
    address: null,
    original: () => URL.createObjectURL(file),
    converted: async (signal) => URL.createObjectURL(await (await ask("convert", signal)).blob()),
    waveform: (signal) => json("waveform", signal),
    timeline: () => json("classify?timeline=true"),
    tala: () => json("tala?matras=true"),
  };
}

export function trackSource(track) {
  const path = `tracks/${track.id}`;
  return {
    name: trackName(track),
    id: track.id,
    duration: track.duration,
    givenLabel: track.given_label,
    address: `/api/${path}/audio`,
    converted: async () => `/api/${path}/audio?convert=true`,
    waveform: (signal) => get(`${path}/waveform`, signal),
    timeline: () => get(`${path}/timeline`),
    tala: () => get(`${path}/tala`),
  };
}
