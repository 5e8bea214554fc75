export const INSTALL_CURL = `until command -v curl >/dev/null; do
  { apt-get update && apt-get install -y curl ca-certificates; } || apk add curl || dnf install -y curl || yum install -y curl
  command -v curl >/dev/null || sleep 30
done`;

/**
 * What an instance runs when its workload has no `onstart`: it fetches the worker script, or falls back on the copy
 * from an earlier start. It must stop or end its own instance too, since a manager that is gone serves no script.
 */
export const DEFAULT_ONSTART = `dir=\${VAST_MANAGER_DIR:-\${HOME:-/root}/.vast-manager}
mkdir -p "$dir"
began=$(date +%s)
url=\${VAST_MANAGER_URL%/}
moved=$(cat "$dir/moved" 2>/dev/null)
case $moved in "$url "*) url=\${moved#* } ;; esac
vast() {
  curl -sS -m 30 -X "$1" -H "Authorization: Bearer $CONTAINER_API_KEY" -H "Content-Type: application/json" \\
    -d "$2" "$VAST_MANAGER_VAST_URL/api/v0/instances/$CONTAINER_ID/"
}
${INSTALL_CURL}
until curl -fsSL -m 60 -o "$dir/fetched.$$" "$url/worker.sh" &&
  grep -q "^# vast-manager worker" "$dir/fetched.$$" && mv "$dir/fetched.$$" "$dir/worker.sh"; do
  [ -s "$dir/worker.sh" ] && break
  if [ -n "$VAST_MANAGER_END_AT" ] && [ "$(date +%s)" -ge "$VAST_MANAGER_END_AT" ]; then
    vast DELETE {}
  elif [ -n "$VAST_MANAGER_SELF_STOP_SECONDS" ] && [ $(($(date +%s) - began)) -ge "$VAST_MANAGER_SELF_STOP_SECONDS" ]; then
    vast PUT "{\\"state\\":\\"stopped\\"}"
  fi
  sleep 5
done
exec sh "$dir/worker.sh"
`;
