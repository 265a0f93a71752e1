// The button that records from the microphone.

import { clock } from "./words.js";

const LONGEST_SECONDS = 30 * 60;
// What helps speech on a call would remove a drone and flatten the drums.
const AS_IT_IS = { echoCancellation: false, noiseSuppression: false, autoGainControl: false };
const TROUBLES = {
  NotAllowedError:
    "the microphone is blocked. Allow it under the icon at the left of the address bar, and in the system's privacy " +
    "settings, then press Record again",
  NotFoundError: "no microphone was found",
};

async function microphone() {
  if (!navigator.mediaDevices) throw new Error("browsers record only on localhost or over HTTPS");
  return navigator.mediaDevices.getUserMedia({ audio: AS_IT_IS }).catch((error) => {
    throw new Error(TROUBLES[error.name] ?? `the microphone cannot be used (${error.message})`);
  });
}

/** Returns a way to `stop` a recording, and to ask whether one is `underWay`. */
export function recordWith(button, { onStart, onRecording }) {
  let recorder = null;
  let asking = false;
  let takes = 0;
  const stop = () => recorder?.state === "recording" && recorder.stop();

  button.addEventListener("click", async () => {
    if (recorder || asking) return stop();
    asking = true;
    const stream = await microphone().finally(() => (asking = false));
    const [parts, began] = [[], Date.now()];
    const tick = () => {
      const seconds = (Date.now() - began) / 1000;
      button.textContent = `Stop ${clock(seconds)}`;
      if (seconds >= LONGEST_SECONDS) stop();
    };
    const timer = setInterval(tick, 250);
    recorder = new MediaRecorder(stream, { audioBitsPerSecond: 128_000 });
    recorder.addEventListener("dataavailable", (event) => parts.push(event.data));
    recorder.addEventListener("stop", () => {
      clearInterval(timer);
      stream.getTracks().forEach((track) => track.stop());
      recorder = null;
      button.textContent = "Record";
      button.classList.remove("recording");
      const time = new Date(began).toLocaleTimeString([], { timeStyle: "medium" });
      onRecording(new File(parts, `Take ${++takes}, recorded at ${time}`, { type: parts[0]?.type }));
    });
    onStart();
    recorder.start();
    button.classList.add("recording");
    tick();
  });
  return { stop, underWay: () => Boolean(recorder) };
}
