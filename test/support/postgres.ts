import { randomUUID } from "node:crypto";
import postgres from "postgres";

/** A PostgreSQL server on which tests may create databases. Without it they use the embedded one. */
export const POSTGRES_URL = process.env.TEST_DATABASE_URL;

async function asAdmin(statement) {
  const admin = postgres(POSTGRES_URL, { max: 1, onnotice: false });
  try {
    await admin.unsafe(statement);
  } finally {
    await admin.end();
  }
}

export async function createPostgresDatabase() {
  const name = `test_${randomUUID().replaceAll("-", "")}`;
  await asAdmin(`create database ${name}`);
  const url = new URL(POSTGRES_URL);
  url.pathname = name;
  return { url: url.href, drop: () => asAdmin(`drop database ${name} with (force)`) };
}
