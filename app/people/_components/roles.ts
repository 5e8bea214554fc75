import type { Role } from "@/server/store/shapes/roles";

export const ROLE_LOOKS: Record<Role, { label: string; meaning: string }> = {
  viewer: { label: "Viewer", meaning: "Sees the fleet, and can change nothing." },
  operator: { label: "Operator", meaning: "Can do everything, including spend money and make tokens." },
  demand: { label: "Demand", meaning: "For a script: it can report demand and nothing else." },
};

const WHEN_LIMITED: Record<Role, string> = {
  viewer: "Sees its workloads, and can change nothing.",
  operator: "Edits its workloads and spends money on them, within the fleet's caps.",
  demand: "For a script: it can report its workloads' demand and nothing else.",
};

export const meaningOf = ({ role, workloads }: { role: Role; workloads: string[] | null }) =>
  workloads ? WHEN_LIMITED[role] : ROLE_LOOKS[role].meaning;
