/** `demand` can report demand and nothing else. */
export const ROLES = ["viewer", "operator", "demand"] as const;
export type Role = (typeof ROLES)[number];

/** The roles that may see the fleet. */
export const READERS: readonly Role[] = ["viewer", "operator"];
