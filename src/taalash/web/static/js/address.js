// The address holds the page and its settings: `#library?genre=thumri&page=2`, or `#teach/12` for a track.

export function readAddress() {
  const [, name, id, query] = /^#?([^/?]*)(?:\/(\d+))?[^?]*\??(.*)$/s.exec(location.hash);
  return { name, id, settings: new URLSearchParams(query) };
}

export function addressOf(name, settings) {
  const query = new URLSearchParams([...new URLSearchParams(settings)].filter(([, value]) => value)).toString();
  return query ? `#${name}?${query}` : `#${name}`;
}

/** Put a page's settings in the address and in its tab's link, without entering the page again. */
export function keepInAddress(name, settings, { asNewStep = false } = {}) {
  const address = addressOf(name, settings);
  document.querySelector(`nav [data-page=${name}]`).href = address;
  if (readAddress().name !== name || address === location.hash) return;
  history[asNewStep ? "pushState" : "replaceState"](null, "", address);
}
