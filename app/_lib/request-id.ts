/** `crypto.randomUUID` is missing on pages served over plain HTTP. */
export const newRequestId = () => `dashboard-${crypto.getRandomValues(new Uint32Array(4)).join("-")}`;
