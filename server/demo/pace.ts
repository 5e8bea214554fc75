/** Simulated seconds in a real one: an hour's boot takes about a minute. */
export const DEMO_PACE = 60;
