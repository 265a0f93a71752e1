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

/** A cycle whose theka is unknown: its matras are counted, and no more. */
export const bareTheka = (matras) => ({ vibhags: [Array(matras).fill("")], tali: [], khali: [] });

/** The place in the cycle at `time`: 0 at sam, 1.5 halfway through the second matra. Null outside the matras. */
export function placeAt(section, time) {
  const times = section.matra_times;
  const last = times.findLastIndex((start) => start <= time);
  if (last < 0) return null;
  const end = times[last + 1] ?? times[last] + 60 / section.matras_per_minute;
  if (time >= end) return null;
  // The wheel waits through a matra too many, whose number is 0.
  const counted = section.matra_numbers.findLastIndex((number, place) => number && place <= last);
  const through = counted === last ? (time - times[last]) / (end - times[last]) : 0.99;
  return counted < 0 ? null : section.matra_numbers[counted] - 1 + through;
}

/** Matras a minute at `time`: those of its cycle or, outside the whole cycles, of the nearest. */
export function tempoAt({ cycles, matras_per_minute }, time) {
  return (cycles.findLast(({ start }) => start <= time) ?? cycles[0] ?? { matras_per_minute }).matras_per_minute;
}

export const laya = (tempo) => (tempo <= 60 ? "vilambit" : tempo <= 150 ? "madhya" : "drut");
