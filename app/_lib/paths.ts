export const workloadPath = (name: string) => `/workloads?${new URLSearchParams({ name })}`;
export const offersPath = (workload: string) => `/offers?${new URLSearchParams({ workload })}`;
