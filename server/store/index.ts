// What the layers above use every day. Pages import `shapes` directly, since those are free of the database.
export * from "./conditions";
export * from "./db/batching";
export * from "./db/database";
export * from "./db/records";
export * from "./db/scope";
export * from "./events/append";
export * from "./events/changes";
export * from "./events/read";
export * from "./policy";
export * from "./settings";
export * from "./shapes/events";
export * from "./shapes/scope";
export * from "./tasks";
