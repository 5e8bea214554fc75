const RELEASED = {
  agent: "status messages send configure diagnose",
  alerts: "list create update delete test",
  auth: "session signInLink",
  costs: "instance report outlook",
  cuzk: "status forgetHostKey",
  demand: "get report configure",
  deploy: "create",
  events: "list",
  fleet: "status releaseHold",
  history: "fleet instance",
  hosts: "bans results ban banMany unban unbanMany",
  instances: `list summary get unmanaged kill stop start drain pin adopt
    register paramsDone benchDone running heartbeat pushLogs drained failed`,
  legacy: "import",
  logs: "read fetchContainerLog",
  offers: "search review",
  scaler: "list get history decisions configure approve reject",
  settings: "get update",
  tokens: "list create revoke",
  workloads: "list presets save delete createEnrolmentToken revokeEnrolmentToken resume",
};

/** The procedures of the first release, whose callers may rely on unknown fields being ignored. It never grows. */
export const FIRST_RELEASE = new Set(
  Object.entries(RELEASED).flatMap(([router, names]) => names.split(/\s+/).map((name) => `${router}.${name}`)),
);
