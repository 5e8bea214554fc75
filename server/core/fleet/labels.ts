const LABEL = /^vm-([0-9a-f]{8})-[0-9a-f-]{36}$/;

/** The row's uuid, not its number: after a restore the same numbers are handed out again. */
export function labelFor(installationId: string, uuid: string): string {
  return `vm-${installationId}-${uuid}`;
}

export function labelledBy(installationId: string, label: string | null): "ours" | "another manager" | null {
  const owner = LABEL.exec(label ?? "")?.[1];
  if (owner === undefined) return null;
  return owner === installationId ? "ours" : "another manager";
}
