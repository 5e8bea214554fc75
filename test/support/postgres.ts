import { randomBytes, randomUUID } from "node:crypto";
import postgres from "postgres";

/** A PostgreSQL server on which tests may create databases. Without it they use the embedded one. */
export const POSTGRES_URL = process.env.TEST_DATABASE_URL;

async function asAdmin(statement) {
  const admin = postgres(POSTGRES_URL, { max: 1, onnotice: false });
  try {
    return await admin.unsafe(statement);
  } finally {
    await admin.end();
  }
}

const drop = async (name) => void (await asAdmin(`drop database ${name} with (force)`));

/** For the databases of one run, which are dropped together when it ends. */
export const newDatabasePrefix = () => `test_${randomBytes(4).toString("hex")}`;

export async function createPostgresDatabase(prefix = "test") {
  const name = `${prefix}_${randomUUID().replaceAll("-", "")}`;
  await asAdmin(`create database ${name}`);
  const url = new URL(POSTGRES_URL);
  url.pathname = name;
  return { url: url.href, drop: () => drop(name) };
}

export async function dropPostgresDatabases(prefix) {
  const found = await asAdmin(`select datname from pg_database where starts_with(datname, '${prefix}_')`);
  for (const { datname } of found) await drop(datname);
}
