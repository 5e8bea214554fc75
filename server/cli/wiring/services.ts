import { EventEmitter, setMaxListeners } from "node:events";
import { createRests } from "../../core/fleet/rests";
import type { Services } from "../../core/fleet/services";
import { createMarket } from "../../core/market/market";
import { learnWorkloadSecrets } from "../../core/workloads/secrets";
import { type Clock, systemClock } from "../../lib/clock";
import type { Config } from "../../lib/config";
import { createLog } from "../../lib/log";
import { createRedactor, type Redactor } from "../../lib/redact";
import type { Database } from "../../store";
import { claimInstallation } from "../../store/db/open";
import { followEvents } from "../../store/events/feed";
import { accountGuard } from "../../store/fleet-account";
import { loginRecord } from "../../store/login-record";
import { sharedTurns } from "../../store/vast-turns";
import { logFailedCalls } from "../../vast/call-log";
import { createVastClient } from "../../vast/client";
import { createPacer, ownTurns } from "../../vast/pacing";
import { openSession } from "../../vast/session";
import { parseTotp } from "../../vast/totp";
import type { VastCalls } from "../../vast/transport";
import { HOOKS } from "./hooks";

export interface ServiceParts {
  config: Config;
  database: Database;
  signal: AbortSignal;
  clock?: Clock;
  fetch?: typeof fetch;
}

/** A redactor that knows every secret among the variables. */
export function redactorFor({ vast, totpSecret, adminToken, databaseUrl, llm }: Config): Redactor {
  const redact = createRedactor();
  redact.learn(
    vast.apiKey,
    totpSecret,
    parseTotp(totpSecret ?? "")?.secret.base32,
    adminToken,
    databaseUrl,
    llm?.apiKey,
  );
  return redact;
}

export async function createServices(parts: ServiceParts): Promise<Services> {
  const { config, database, clock = systemClock } = parts;
  const { db } = database;
  const redact = redactorFor(config);
  const { log, logLines } = createLog(config.logLevel, redact);

  const installationId = await claimInstallation(db, config.demo);
  await learnWorkloadSecrets(db, redact);
  const feed = await followEvents(database, log);
  // Another replica may have saved a workload.
  feed.subscribe((events) => {
    if (!events.some((event) => event.type === "workload" && event.action === "saved")) return;
    learnWorkloadSecrets(db, redact).catch((err) => log.warn({ err }, "Workloads cannot be read"));
  });

  const vastCalls: VastCalls = new EventEmitter();
  logFailedCalls(vastCalls, log, clock);
  const pacer = createPacer(config.vast.pacing ? sharedTurns(db) : ownTurns(), clock, config.vast.pacing);
  const transport = { ...config.vast, pacer, clock, redact, calls: vastCalls, fetch: parts.fetch ?? fetch };
  const record = loginRecord({ db, clock }, config.vast.apiKey);
  const vastSession = await openSession({ ...transport, record, log, totp: parseTotp(config.totpSecret ?? "") });
  const account = accountGuard(db, config.vast.apiKey);
  const connectVast = (signal: AbortSignal) =>
    createVastClient({ ...transport, session: vastSession, account, signal });
  const market = createMarket(connectVast(parts.signal), { db, clock }, config.searchRows);

  const shared = {
    config,
    hooks: HOOKS,
    database,
    db,
    clock,
    installationId,
    feed,
    vastCalls,
    vastSession,
    market,
    rests: await createRests({ config, database, db, clock, feed, signal: parts.signal }),
    log,
    logLines,
    redact,
  };
  function scopedTo(signal: AbortSignal): Services {
    // Every call that is under way listens to it.
    setMaxListeners(0, signal);
    const until = (other: AbortSignal) => scopedTo(AbortSignal.any([signal, other]));
    return { ...shared, signal, vast: connectVast(signal), until };
  }
  return scopedTo(parts.signal);
}
