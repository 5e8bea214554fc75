import { stamp } from "../features/backup/save";
import { SetupError } from "../lib/errors";
import type { Role } from "../store/shapes/roles";
import { type DataOptions, dataConfig, type Link, withLink } from "./link";
import { columns, print } from "./terminal/output";

type TokenOptions = DataOptions & { role: Role; expires?: string; workload?: string[] };

export function createToken(name: string | undefined, options: TokenOptions): Promise<void> {
  async function create(link: Link) {
    const { role } = options;
    const { signInPath, ...made } = await link.run("createToken", {
      name: name ?? `${role}-${stamp(new Date())}`,
      role,
      expiresAt: options.expires,
      // No workload has a comma in its name.
      workloads: options.workload?.flatMap((names) => names.split(",")),
    });
    const limits = `${made.workloads ? `, for ${made.workloads.join(", ")}` : ""}${made.expiresAt ? `, until ${made.expiresAt}` : ""}`;
    const signInUrl = signInPath && link.managerUrl + signInPath;
    print(options, { ...made, signInUrl }, [
      `Token "${made.name}", with the role ${role}${limits} (shown this once): ${made.token}`,
      ...(signInUrl ? [`Sign in (works once, for an hour): ${signInUrl}`] : []),
    ]);
  }
  return withLink(dataConfig(options), create, { maySetUp: true });
}

export function listTokens(options: DataOptions): Promise<void> {
  return withLink(dataConfig(options), async (link) => {
    const { tokens } = await link.run("listTokens");
    const rows = tokens.map(
      ({ id, name, role, createdAt, revokedAt, fromEnvironment, expiresAt, expired, workloads }) => [
        String(id),
        name,
        role,
        createdAt.slice(0, 10),
        revokedAt ? "revoked" : expired ? "expired" : fromEnvironment ? "ADMIN_TOKEN" : "valid",
        expiresAt ? `${expiresAt.slice(0, 16)}Z` : "never",
        workloads ? workloads.join(", ") || "none" : "all",
      ],
    );
    print(options, { tokens }, columns([["ID", "NAME", "ROLE", "MADE", "STATUS", "ENDS", "WORKLOADS"], ...rows]));
  });
}

export function revokeToken(nameOrId: string, options: DataOptions): Promise<void> {
  return withLink(dataConfig(options), async (link) => {
    const wanted = nameOrId.trim().toLowerCase();
    const valid = (await link.run("listTokens")).tokens.filter((token) => !token.revokedAt && !token.expired);
    const [token, other] = valid.filter(({ id, name }) => name.toLowerCase() === wanted || String(id) === wanted);
    if (!token) throw new SetupError(`No valid token has the name or id "${nameOrId}". See: vast-manager token list`);
    if (other) throw new SetupError(`"${nameOrId}" could mean token ${token.id} or token ${other.id}`);
    await link.run("revokeToken", token.id);
    print(options, { id: token.id, name: token.name }, [`Token "${token.name}" is revoked.`]);
  });
}
