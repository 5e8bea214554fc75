import { noise, seededRandom } from "../../server/simulator/model/random";

/** Draws that depend only on the keys, so that every strategy meets the same luck. */
export function luck(...keys: number[]) {
  const random = seededRandom(keys.reduce((mixed, key) => Math.floor(noise(mixed, key) * 2 ** 31), 1));
  const wait = (mean: number) => -mean * Math.log(1 - random.between(0, 1));
  return {
    ...random,
    /** The time to an event that has no memory. */
    wait,
    /** A log-normal factor around 1. */
    factor: (spread: number) => Math.exp(spread * Math.sqrt(wait(2)) * Math.cos(random.between(0, 2 * Math.PI))),
  };
}
export type Luck = ReturnType<typeof luck>;

export type Spell = [from: number, to: number];

/** The spans of hours in which a condition that comes and goes is on. */
export function spells(random: Luck, meanHours: { on: number; off: number }, until: number): Spell[] {
  const found: Spell[] = [];
  let from = random.chance(meanHours.on / (meanHours.on + meanHours.off)) ? 0 : random.wait(meanHours.off);
  while (from < until) {
    const to = from + random.wait(meanHours.on);
    found.push([from, to]);
    from = to + random.wait(meanHours.off);
  }
  return found;
}

export const during = (spans: readonly Spell[], hours: number) =>
  spans.some(([from, to]) => from <= hours && hours < to);
