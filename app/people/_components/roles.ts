import type { Role } from "@/server/store/shapes/roles";

export const ROLE_LOOKS: Record<Role, { label: string; meaning: string }> = {
  viewer: { label: "Viewer", meaning: "Sees the fleet, and can change nothing." },
  operator: { label: "Operator", meaning: "Can do everything, including spend money and make tokens." },
  demand: { label: "Demand", meaning: "For a script: it can report demand and nothing else." },
};
