/**
 * Does for a start-up script what Vast's own entrypoint does under SSH: runs it from a file, with bash if there is one,
 * and keeps the container up when it ends. The `exec` takes the script's text off process 1's command line, where a
 * `pkill -f` in it would find it.
 */
const ENTRYPOINT = `file=$(mktemp) && printf %s "$1" >"$file" && chmod +x "$file" || exit
case $1 in '#!'*) shell=env ;; *) shell=$(command -v bash || echo sh) ;; esac
exec sh -c 'trap "kill \\$script \\$!; wait \\$script; exit 0" TERM INT
"$1" "$2" & script=$!
wait $script; script=
while :; do sleep 3600 & wait $!; done' init "$shell" "$file"`;

/** Vast takes a port as a variable whose name is Docker's option. */
function portVariable(port: string): [string, string] {
  const number = Number.parseInt(port, 10);
  return [`-p ${number}:${number}${port.endsWith("/udp") ? "/udp" : ""}`, "1"];
}

/** What a rental is to run. */
export interface Container {
  image: string;
  diskGb: number;
  label: string;
  env: Record<string, string>;
  script: string;
  launch: "ssh" | "args";
  ports?: string[];
  /** Without one the rental is on demand. */
  bid?: number | null;
  registry?: { server: string; username: string; password: string } | null;
}

export function createBody(container: Container) {
  const { image, diskGb, label, env, script, launch, ports = [], bid = null, registry = null } = container;
  // With the `args` runtype, Vast takes `onstart` as the entrypoint's executable.
  const asArgs = { runtype: "args", onstart: "sh", args: ["-c", ENTRYPOINT, "init", script] };
  return {
    image,
    disk: diskGb,
    label,
    price: bid,
    ...(launch === "args" ? asArgs : { runtype: "ssh_direc ssh_proxy", onstart: script }),
    image_login: registry && `-u ${registry.username} -p ${registry.password} ${registry.server}`,
    env: { ...env, ...Object.fromEntries(ports.map(portVariable)) },
  };
}
export type CreateBody = ReturnType<typeof createBody>;
