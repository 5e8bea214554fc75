/** Virtual time: it moves only when a test advances it or when the code under test sleeps. */
export function virtualClock(start = "2026-03-02T12:00:00Z") {
  let ms = Date.parse(start);
  return {
    now: () => new Date(ms),
    advance(by: number) {
      ms += by;
    },
    async sleep(by: number) {
      ms += by;
    },
  };
}
