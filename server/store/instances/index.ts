export * from "./intended";
export * from "./read";
export * from "./reported";
export * from "./shown";
export * from "./transition";
