import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { PACKAGE_ROOT } from "../../server/lib/package-root";

const WRITE = /(update|insert)\(instances\)|(update|insert into) (\$\{instances\}|instances\b)|writerOf</;

test("each part of an instance's row has one module that writes it", () => {
  const server = join(PACKAGE_ROOT, "server");
  const sources = readdirSync(server, { recursive: true }).filter((file) => file.endsWith(".ts"));

  const writers = sources.filter((file) => WRITE.test(readFileSync(join(server, file), "utf8")));

  const modules = ["intended", "reported", "shown", "transition", "write"];
  expect(writers.sort()).toEqual(modules.map((name) => join("store", "instances", `${name}.ts`)));
});
