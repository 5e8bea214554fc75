import { existsSync, readdirSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import type { Config } from "../../lib/config";
import { hashSecret } from "../../lib/secrets";

/** What a running manager leaves in DATA_DIR, for whoever can read it. */
export interface ControlAddress {
  url: string;
  secret: string;
  /** Where people reach this manager. */
  managerUrl: string;
  /** Its own port, as this machine reaches it. */
  localUrl: string;
}

export type DataPlace = Pick<Config, "dataDir" | "databaseUrl" | "demo">;

const POSTGRES = "postgres-";

function postgresPrefix(databaseUrl: string): string {
  const url = URL.parse(databaseUrl);
  return `${POSTGRES}${hashSecret(`${url?.host}${url?.pathname}`).slice(0, 8)}-`;
}

/** Replicas on one PostgreSQL may share a DATA_DIR, so their files are told apart by `port`. */
export function controlFile({ dataDir, databaseUrl, demo }: DataPlace, port = ""): string {
  return join(dataDir, `${databaseUrl ? postgresPrefix(databaseUrl) + port : demo ? "demo" : "live"}.control`);
}

/** Those of the managers on this database, or without one, on any PostgreSQL. */
export function postgresControlFiles({ dataDir, databaseUrl }: Omit<DataPlace, "demo">): string[] {
  const prefix = databaseUrl ? postgresPrefix(databaseUrl) : POSTGRES;
  const names = existsSync(dataDir) ? readdirSync(dataDir) : [];
  return names
    .filter((name) => name.startsWith(prefix) && name.endsWith(".control"))
    .map((name) => join(dataDir, name));
}

export async function readControlFile(file: string): Promise<ControlAddress> {
  return JSON.parse(await readFile(file, "utf8"));
}
