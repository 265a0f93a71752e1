// Talking to the server.

const BUSY_RETRIES = 30;

async function request(path, options = {}) {
  for (let attempt = 0; ; attempt++) {
    const response = await fetch(`/api/${path}`, options).catch((error) => {
      throw error.name === "AbortError" ? error : new Error("taalash does not answer; is it still running?");
    });
    if (response.ok) return response;
    const wait = Number(response.headers.get("Retry-After"));
    if (!wait || attempt === BUSY_RETRIES) {
      const refusal = await response.json().catch(() => ({}));
      throw new Error(refusal.detail ?? `the server answered ${response.status}`);
    }
    await pause(wait * 1000);
  }
}

export const pause = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));
export const get = async (path, signal) => (await request(path, { signal })).json();

export async function send(method, path, body) {
  const content = body && { body: JSON.stringify(body), headers: { "Content-Type": "application/json" } };
  const response = await request(path, { method, ...content });
  return response.status === 204 ? null : response.json();
}

export function upload(path, file, signal) {
  const body = new FormData();
  body.append("file", file);
  return request(path, { method: "POST", body, signal });
}

/** The version, the model in use, the limits, the thekas, the families and the folders. */
export const about = {};
export const refreshAbout = async () => Object.assign(about, await get("about"));
