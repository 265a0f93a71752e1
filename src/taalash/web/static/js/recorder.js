// The button that records from the microphone.

import { clock } from "./words.js";

const LONGEST_SECONDS = 30 * 60;
// What helps speech on a call would remove a drone and flatten the drums.
const AS_IT_IS = { echoCancellation: false, noiseSuppression: false, autoGainControl: false };
const TROUBLES = {
  NotAllowedError: "the browser was not allowed to use the microphone",
  NotFoundError: "no microphone was found",
};

async function microphone() {
  if (!navigator.mediaDevices) throw new Error("browsers record only on localhost or over HTTPS");
  return navigator.mediaDevices.getUserMedia({ audio: AS_IT_IS }).catch((error) => {
    throw new Error(TROUBLES[error.name] ?? `the microphone cannot be used (${error.message})`);
  });
}

/** Returns a function that ends the recording, if one is being made. */
export function recordWith(button, { onStart, onRecording }) {
  let recorder = null;
  let asking = false;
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
      const time = new Date(began).toLocaleTimeString([], { timeStyle: "short" });
      onRecording(new File(parts, `Recorded at ${time}`, { type: parts[0]?.type }));
    });
    onStart();
    recorder.start();
    button.classList.add("recording");
    tick();
  });
  return stop;
}
