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

/** With the `args` runtype, Vast takes `onstart` as the entrypoint's executable. */
export function argsLaunch(script: string) {
  return { runtype: "args", onstart: "sh", args: ["-c", ENTRYPOINT, "init", script] };
}
