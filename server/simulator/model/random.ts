/** A number in [0, 1) that depends only on its arguments. */
export function noise(stream: number, step: number): number {
  let bits = Math.imul(stream, 0x9e3779b1) ^ Math.imul(step + 1, 0x7feb352d);
  bits = Math.imul(bits ^ (bits >>> 16), 0x85ebca6b);
  bits = Math.imul(bits ^ (bits >>> 13), 0xc2b2ae35);
  return ((bits ^ (bits >>> 16)) >>> 0) / 2 ** 32;
}

export function seededRandom(seed: number) {
  let step = 0;
  const next = () => noise(seed, step++);
  return {
    between: (low: number, high: number) => low + next() * (high - low),
    chance: (probability: number) => next() < probability,
    pick: <T>(choices: readonly T[]) => choices[Math.floor(next() * choices.length)] as T,
    /** Up to `count` of them, each equally likely. */
    sample<T>(choices: readonly T[], count: number): T[] {
      let wanted = count;
      return choices.filter((_, index) => next() * (choices.length - index) < wanted && wanted-- > 0);
    },
  };
}
export type Random = ReturnType<typeof seededRandom>;

export function round(value: number, decimals: number): number {
  return Number(value.toFixed(decimals));
}
