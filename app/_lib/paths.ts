export const workloadPath = (name: string) => `/workloads?${new URLSearchParams({ name })}`;
export const revisionsPath = (name: string) => `${workloadPath(name)}&tab=revisions`;
export const offersPath = (workload: string) => `/offers?${new URLSearchParams({ workload })}`;
export const autopilotPath = (workload: string) => `/autopilot?${new URLSearchParams({ workload })}`;
export const tasksPath = (workload: string) => `/tasks?${new URLSearchParams({ workload })}`;
export const batchPath = (id: number) => `/tasks?batch=${id}`;
export const taskPath = (id: number) => `/tasks?task=${id}`;
export const instanceTasksPath = (id: number) => `/tasks?instance=${id}`;
