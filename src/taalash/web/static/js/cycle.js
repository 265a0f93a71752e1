// A tala's matras, and where in them a moment of the recording falls.

/** Each matra's number, bol and vibhag, and its sign as Bhatkhande wrote them: × sam, 2, 3… tali, 0 khali. */
export function matrasOf(theka) {
  const bols = theka.vibhags.flatMap((bols, vibhag) => bols.map((bol) => ({ bol, vibhag })));
  return bols.map(({ bol, vibhag }, place) => {
    const number = place + 1;
    const clap = theka.tali.indexOf(number) + 1;
    const [isSam, isKhali] = [number === 1, theka.khali.includes(number)];
    return {
      number,
      vibhag,
      bol: bol.replaceAll(".", "").replaceAll("-", "–"),
      sign: isKhali ? "0" : isSam ? "×" : clap ? String(clap) : "",
      kinds: [isSam && "sam", clap && "tali", isKhali && "khali"].filter(Boolean),
    };
  });
}

/** The place in the cycle at `time`: 0 at sam, 1.5 halfway through the second matra. Null outside the matras. */
export function placeAt(section, time) {
  const times = section.matra_times;
  const last = times.findLastIndex((start) => start <= time);
  if (last < 0) return null;
  const end = times[last + 1] ?? times[last] + 60 / section.matras_per_minute;
  return time < end ? section.matra_numbers[last] - 1 + (time - times[last]) / (end - times[last]) : null;
}
