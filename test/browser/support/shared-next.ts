import { createRequire } from "node:module";

let app;
let prepared;

/** Stands in for the import of `next`, which cannot start twice in one process: every manager gets the first one. */
export default function next(options) {
  app ??= createRequire(import.meta.url)("next")(options);
  prepared ??= app.prepare();
  return { prepare: () => prepared, getRequestHandler: () => app.getRequestHandler(), close() {} };
}
