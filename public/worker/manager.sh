# shellcheck shell=sh
# Reports to the manager. Nothing here needs room on the disk.

# request PATH [CURL OPTIONS] sends $body if there is one. It leaves the answer in $reply, and its status in $code.
request() {
  path=$1
  shift
  reply=$(printf %s "$body" | curl -sS --connect-timeout 10 -m "${wait_seconds:-30}" -w '\n%{http_code}' \
    -H "Authorization: Bearer $VAST_MANAGER_TOKEN" "$@" "$manager$path" 2>&1)
  sent=$? code=${reply##*"$NEWLINE"} reply=${reply%"$NEWLINE"*} body=''
  [ "$sent" = 0 ] && [ "$code" = 200 ]
}

field() { printf '%s\n' "$reply" | sed -n "s/.*\"$1\":\"\{0,1\}\([^\",}]*\).*/\1/p"; }

# A proxy's page can come with status 200 too.
post() {
  request "/api/trpc/instances.$1" -H 'Content-Type: application/json' -H 'Expect:' --data-binary @- || return
  case $reply in '{"result"'*) ;; *) return 1 ;; esac
}

# deliver NAME [FIELDS] updates $state from the answer.
deliver() {
  body="{${2:-}}"
  post "$1" || return
  [ -z "$away" ] || say "The manager answers again"
  state=$(field state) away='' heard_at=$(now)
}

# The same, but a failure counts as the manager being away, and is logged once.
report() {
  deliver "$@" && return
  cause=$(printf '%s\n' "$reply" | sed -n -e 's/^{"error":{"message":"\(.*\)","code".*/\1/p' -e '/^curl: /p')
  [ "$away" = "$code" ] || say "$1 failed, and will be repeated: ${cause:-status $code}"
  away=${code:-000}
  case $code in
    # The manager has lost track of this worker, or is behind it.
    401) VAST_MANAGER_TOKEN=$given_token state='' ;;
    412) state='' ;;
  esac
  return 1
}

register() {
  report register "\"label\":\"$label\",\"bootId\":\"$boot_id\",\"script\":$VERSION" || return
  own_token=$(field token)
  if [ -n "$own_token" ]; then
    VAST_MANAGER_TOKEN=$own_token
    put "$home/token" "$own_token"
  fi
  RUNNER_ID=$(field runnerId)
  put "$home/runner-id" "$RUNNER_ID"
  say "Registered as instance $(field id), runner $RUNNER_ID"
}

fetch_job() {
  request /worker/job || return
  case $reply in '# vast-manager job'*) put "$home/job" "$reply" ;; *) return 1 ;; esac
}

# With the manager away, a restarted container goes on with the job that it had. One lost reply is no reason to.
has_job() {
  if [ -z "$away" ]; then
    fetch_job && return
    [ $((job_tries += 1)) -ge 30 ] || return 1
  fi
  [ -f "$home/job" ]
}

heartbeat_fields() {
  completed=$(contents "$COMPLETED_FILE" | number 1e15)
  progress=$(contents "$PROGRESS_FILE" | number 1)
  printf %s "\"script\":$VERSION,\"url\":\"$manager\"${obeyed:+,\"done\":$obeyed}${completed:+,\"completed\":$completed}"
  printf %s "${progress:+,\"progress\":$progress}$(gpu_fields; disk_field; signs)"
}

heartbeat() {
  fields=$(heartbeat_fields) rest_seconds=''
  job_status=''
  if [ "$want_status" = true ] && [ -n "$status_url" ]; then
    job_status=$(curl -fsg -m 2 --noproxy '*' "$status_url" | head -c "$STATUS_BYTES")
  fi
  # A status that the manager cannot read must not cost the heartbeat.
  { [ -n "$job_status" ] && deliver heartbeat "\"status\":$job_status,$fields"; } ||
    report heartbeat "$fields" || return
  want_status=$(field wantStatus) rest_seconds=$(field restSeconds)
  learn_end "$(field endsInSeconds)"
  case $working:$state$update_by:$reply in
    yes:running:*'"tasks":true'*) live_process run_tasks.id >/dev/null || in_background run_tasks ;;
  esac
  case $reply in *'"commands":[{'*) obey "$(field id)" "$(field name)" ;; esac
  case $reply in *'"moveTo":"'*) move_to "$(field moveTo)" ;; esac
}

# Tells the manager the next thing that it does not know. Fails if there is none, or it could not be told.
report_next() {
  case $state in
    '' | requested | loading) register; return ;;
    killed | stopped) return 1 ;;
  esac
  # Any of failed, benchDone and drained can end the instance, so the logs go first.
  if [ -f "$boot/failure" ]; then
    flush_logs
    report failed "\"reason\":\"$(LC_ALL=C sed 's/[\\"]/\\&/g' "$boot/failure")\""
  elif [ "$state" = registered ]; then
    [ -f "$boot/fetched" ] && report paramsDone
  elif [ "$state" = params_done ] && [ -s "$home/rate" ]; then
    flush_logs
    report benchDone "\"rate\":$(contents "$home/rate")"
  elif [ "$state" = draining ]; then
    drain && flush_logs && report drained
  else
    [ "$state" != running ] && [ -f "$boot/started" ] && report running "\"script\":$VERSION$(health_fields)"
  fi
}
