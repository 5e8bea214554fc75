export const workloadPath = (name: string) => `/workloads?${new URLSearchParams({ name })}`;
export const revisionsPath = (name: string) => `${workloadPath(name)}&tab=revisions`;
export const offersPath = (workload: string) => `/offers?${new URLSearchParams({ workload })}`;
