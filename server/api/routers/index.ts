import { agentRouter } from "./agent";
import { alertsRouter } from "./alerts";
import { authRouter, tokensRouter } from "./auth";
import { costsRouter } from "./costs";
import { cuzkRouter } from "./cuzk";
import { demandRouter } from "./demand";
import { deployRouter } from "./deploy";
import { eventsRouter } from "./events";
import { fleetRouter } from "./fleet";
import { historyRouter } from "./history";
import { hostsRouter } from "./hosts";
import { instancesRouter } from "./instances";
import { legacyRouter } from "./legacy";
import { logsRouter } from "./logs";
import { offersRouter } from "./offers";
import { runsRouter } from "./runs";
import { scalerRouter } from "./scaler";
import { settingsRouter } from "./settings";
import { tasksRouter } from "./tasks";
import { rootRouter } from "./trpc";
import { vastRouter } from "./vast";
import { workloadsRouter } from "./workloads";

export const appRouter = rootRouter({
  agent: agentRouter,
  alerts: alertsRouter,
  auth: authRouter,
  demand: demandRouter,
  costs: costsRouter,
  cuzk: cuzkRouter,
  deploy: deployRouter,
  events: eventsRouter,
  fleet: fleetRouter,
  history: historyRouter,
  hosts: hostsRouter,
  instances: instancesRouter,
  legacy: legacyRouter,
  logs: logsRouter,
  offers: offersRouter,
  runs: runsRouter,
  scaler: scalerRouter,
  settings: settingsRouter,
  tasks: tasksRouter,
  tokens: tokensRouter,
  vast: vastRouter,
  workloads: workloadsRouter,
});
export type AppRouter = typeof appRouter;
