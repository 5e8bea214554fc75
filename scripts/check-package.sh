#!/usr/bin/env bash
# Installs the package outside the checkout, and checks that its demo and `run` work.
#   check-package.sh       from `npm pack` of the present build (`npm ci` and `npm run build` make one)
#   check-package.sh git   from this repository's git URL, which builds the last commit
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
work=$(mktemp -d)
demo=

finish() {
  local code=$?
  if [ -n "$demo" ] && kill "$demo" 2>/dev/null; then wait "$demo" || true; fi
  if [ "$code" != 0 ] && [ -f "$work/demo.log" ]; then cat "$work/demo.log"; fi
  rm -rf "$work"
}
trap finish EXIT

fail() { echo "FAILED: $1" >&2 && exit 1; }
get() { curl --fail --silent --show-error --noproxy '*' --max-time 30 "$url$1"; }
# Nothing of the caller's settings reaches the installed command.
installed=(env -i "PATH=$PATH" "$work/node_modules/.bin/vast-manager")
eventually() {
  for _ in $(seq 240); do
    if "$@"; then return; fi
    kill -0 "$demo" 2>/dev/null || fail "the demo exited"
    sleep 0.5
  done
  fail "gave up waiting for: $*"
}

cd "$work"
if [ "${1:-}" = git ]; then
  source=("git+file://$root#$(git -C "$root" rev-parse HEAD)")
else
  npm pack "$root" --ignore-scripts --loglevel=error >/dev/null
  # The only install scripts compile ssh2's optional add-ons, which takes a minute. The git install runs them.
  source=("$work"/vast-manager-*.tgz --ignore-scripts)
fi
echo '{"private": true}' >package.json
npm install "${source[@]}" --prefer-offline --no-audit --no-fund --loglevel=error

[ "$("${installed[@]}" --version)" = "$(node -p 'require(process.argv[1]).version' "$root/package.json")" ] || fail "--version"

"${installed[@]}" demo --port 0 >demo.log 2>&1 &
demo=$!
eventually grep -q 'is running at' demo.log
url=$(sed -n 's/^vast-manager is running at //p' demo.log)

get /healthz >/dev/null
for page in / /instances/1; do
  assets=$(get "$page" | grep -oE '/_next/static/[^"\\]+\.(js|css)' | sort -u) || fail "$page has no assets"
  grep -q '\.css$' <<<"$assets" || fail "$page has no styles"
  for asset in $assets; do get "$asset" >/dev/null; done
done
for file in "$root"/public/*.*; do get "/${file##*/}" >/dev/null; done
grep -q '^heartbeat()' <<<"$(get /worker.sh)" || fail "the worker script lacks its parts"

fleet_runs() { get /api/trpc/instances.summary | grep -qE '"running":[1-9]'; }
eventually fleet_runs
"${installed[@]}" status | grep -E '^Fleet .*running' || fail "status does not show the fleet"

cat >client.mts <<'CLIENT'
import { createClient, type Outputs } from "vast-manager/client";
export async function firstState(url: string): Promise<string | undefined> {
  const client = createClient({ url });
  const { instances }: Outputs["instances"]["list"] = await client.instances.list.query();
  // @ts-expect-error A wrong field of an input.
  () => client.deploy.create.mutate({ offerId: 1, workload: "render", maxprice: 1 });
  // @ts-expect-error A wrong field of a reply.
  instances[0]?.status;
  return instances[0]?.state;
}
CLIENT
"$root/node_modules/.bin/tsc" --strict --skipLibCheck --module nodenext client.mts || fail "the client's types"
node -e 'import("./client.mjs").then(async (own) => assert.ok(await own.firstState(process.argv[1])))' "$url" || fail "the client"
node -e 'require.resolve("vast-manager/dist/cli.js"), require("vast-manager/package.json")' || fail "deep imports"
if grep -E '"level":"error"|⚠|Warning' demo.log; then fail "the demo complained"; fi

kill "$demo"
wait "$demo" || fail "the demo did not exit cleanly"
demo=

cd "$root"
PACKED_CLI=$work/node_modules/.bin/vast-manager node_modules/.bin/vitest run --mode packed
echo "The installed package runs its demo, and a command on a rental that it dials."
