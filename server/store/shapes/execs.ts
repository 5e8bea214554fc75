export const EXEC_LIMITS = {
  commandLength: 16_384,
  usualSeconds: 60,
  mostSeconds: 3_600,
  outputBytes: 65_536,
  /** On one instance. */
  atOnce: 8,
  kept: 50,
};
