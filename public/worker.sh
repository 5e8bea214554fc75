#!/bin/sh
# vast-manager worker: runs a workload's setup, benchmark and run commands, and reports to the manager.
#
# `work` runs the commands in the background and leaves facts in files. It never waits for the manager. The main loop
# tells the manager whatever it has not heard yet, so an outage, a restart and a restored backup are all the same case.

: "${VAST_MANAGER_URL:?is not set}" "${VAST_MANAGER_TOKEN:?is not set}"

TICK=${VAST_MANAGER_TICK:-1}
TICKS_PER_HEARTBEAT=5
LONGEST_BACKOFF_TICKS=60
# Half an hour or so, so that a short outage of something the job needs does not cost the fleet.
CRASHES_ALLOWED=30
STEADY_SECONDS=60
CHUNK_BYTES=262144
STATUS_BYTES=65536

manager=${VAST_MANAGER_URL%/}
given_token=$VAST_MANAGER_TOKEN
label=$(printf %s "${VAST_CONTAINERLABEL:-${CONTAINER_ID:+C.$CONTAINER_ID}}" | tr -cd 'A-Za-z0-9.')
# Named after the instance, so that a disk copied from another one passes nothing on.
home=${VAST_MANAGER_DIR:-${HOME:-/root}/.vast-manager}/$(printf %s "$given_token $label" | cksum | tr ' ' -)
boot=$home/boot
export WORKER_LOG_DIR="$home/logs" PROGRESS_FILE="$boot/progress" COMPLETED_FILE="$home/completed"

# Set by the job file, which the manager writes.
setup='' benchmark='' run='' min_rate=0 bench_passed='' status_url='' vast_image=''
self_stop_seconds=${VAST_MANAGER_SELF_STOP_SECONDS:-} vast_url=${VAST_MANAGER_VAST_URL:-}

state='' away='' want_status='' worker='' signalled=''

now() { date +%s; }
contents() { cat "$1" 2>/dev/null; }
say() { printf '%s %s\n' "$(date -u +%FT%TZ)" "$*" | tee -a "$WORKER_LOG_DIR/worker.log"; }
# Whole or not at all, for the other process and across a power cut.
put() { printf '%s\n' "$2" >"$1.new" && mv "$1.new" "$1"; }

# The last line that says anything, without colour codes or control characters.
last_line() {
  tail -c 4000 | LC_ALL=C tr '\r\t' '\n ' | LC_ALL=C sed "s/$(printf '\033')\[[0-9;?]*[A-Za-z]//g" |
    LC_ALL=C tr -d '\000-\011\013-\037' | LC_ALL=C awk 'NF { last = $0 } END { print last }'
}

# The one number in the last line, as JSON. Nothing if there are several, or it is negative, over $1 or like 1.2k.
number() {
  last_line | LC_ALL=C awk -v most="$1" '{
    gsub(/[,;=:(){}"]|\[/, " ")
    for (i = 1; i <= NF; i++) if (match($i, /^-?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?/)) {
      found += (substr($i, RLENGTH + 1) ~ /^[kKM]/) ? 2 : 1
      value = substr($i, 1, RLENGTH) / ($i ~ /%/ || $(i + 1) == "%" ? 100 : 1)
    }
    if (found == 1 && value >= 0 && value <= most + 0) printf "%.15g", value
  }'
}

# --- Processes

# A process id with its start time, since a restarted container hands out the same ids again.
identity() { contents "/proc/$1/stat" | sed 's/.*) //' | awk -v id="$1" '$1 != "Z" { print id, $20 }'; }

# Prints the id of the process recorded in the file, if it still runs.
live_process() {
  recorded=$(contents "$1")
  [ -n "$recorded" ] && [ "$(identity "${recorded% *}")" = "$recorded" ] && echo "${recorded% *}"
}

group_lives() { grep -qsE "\) [^Z] [0-9]+ $1 " /proc/[0-9]*/stat; }

stop_work() {
  if id=$(live_process "$boot/work.id"); then kill "$id"; fi
  if id=$(live_process "$boot/command.id"); then kill -s TERM -- "-$id" 2>/dev/null || kill "$id"; fi
}

# --- The commands

# execute NAME TEXT [SOURCE FOR STDERR] runs a command in a process group of its own. It sets $group and $status.
execute() {
  say "Starting $1"
  printf '%s\n' "$2" >"$boot/$1" && chmod +x "$boot/$1"
  case $2 in '#!'*) shell='env' ;; *) shell='sh' ;; esac
  rm -f "$PROGRESS_FILE"
  output=$WORKER_LOG_DIR/$1.log errors=$WORKER_LOG_DIR/${3:-$1}.log
  "$(command -v setsid || echo env)" "$shell" "$boot/$1" </dev/null >>"$output" 2>>"$errors" &
  group=$!
  put "$boot/command.id" "$(identity "$group")"
  wait "$group"
  status=$?
  end_line "$output"
  end_line "$errors"
  return "$status"
}

# The manager stores a line once it has ended.
end_line() { [ -z "$(tail -c 1 "$1" | tr -d '\000')" ] || echo >>"$1"; }

# fail REASON [SOURCE] gives up, quoting the end of that log.
fail() {
  rm -f "$home/reserve"
  quote=${2:+$(last_line <"$WORKER_LOG_DIR/$2.log")}
  say "$1"
  put "$boot/failure" "$1${quote:+: $quote}"
  exit 1
}

do_setup() {
  if [ -n "$setup" ] && [ "$(contents "$home/setup.done")" != "$(printf %s "$setup" | cksum)" ]; then
    execute setup "$setup" || fail "setup exited with status $?" setup
    put "$home/setup.done" "$(printf %s "$setup" | cksum)"
  fi
  rm -f "$PROGRESS_FILE"
  : >"$boot/fetched"
}

# Fails if the rate is too low. The manager passes the verdict when it hears the rate.
do_benchmark() {
  if [ ! -s "$home/rate" ]; then
    if [ -z "$benchmark" ] || [ -n "$bench_passed" ]; then return 0; fi
    : >>"$WORKER_LOG_DIR/benchmark.log"
    earlier=$(wc -c <"$WORKER_LOG_DIR/benchmark.log")
    execute benchmark "$benchmark" benchmark-stderr || fail "benchmark exited with status $?" benchmark-stderr
    rate=$(tail -c "+$((earlier + 1))" "$WORKER_LOG_DIR/benchmark.log" | number 1e15)
    [ -n "$rate" ] || fail "benchmark must end with a line that holds one number, its rate" benchmark
    say "The benchmark's rate is $rate/h"
    put "$home/rate" "$rate"
  fi
  awk -v rate="$(contents "$home/rate")" -v least="$min_rate" 'BEGIN { exit (rate + 0 < least + 0) }'
}

draining() { [ -f "$boot/drain" ]; }

# What `run` left behind would hold the GPU. In a drain it may take its time; otherwise it has ten ticks.
clear_group() {
  kill -s TERM -- "-$group" 2>/dev/null
  waited=0
  while group_lives "$group"; do
    draining || [ $((waited += 1)) -le 10 ] || kill -s KILL -- "-$group"
    sleep "$TICK"
  done
}

do_run() {
  crashes=0 backoff=1
  until draining; do
    began=$(now)
    execute run "$run"
    clear_group
    draining && break
    if [ "$status" -eq 0 ] || [ $(($(now) - began)) -ge "$STEADY_SECONDS" ]; then crashes=0 backoff=1; fi
    [ "$status" -eq 0 ] || [ $((crashes += 1)) -lt "$CRASHES_ALLOWED" ] ||
      fail "run crashed $crashes times in a row, last with status $status" run
    say "run exited with status $status; it starts again in $backoff s"
    waited=0
    while [ $((waited += 1)) -le "$backoff" ] && ! draining; do sleep "$TICK"; done
    backoff=$((backoff * 2 > LONGEST_BACKOFF_TICKS ? LONGEST_BACKOFF_TICKS : backoff * 2))
  done
}

# Vast's images, and those built on them, keep Python here and activate it only in a login shell.
use_vast_python() {
  [ -n "$vast_image" ] || [ -d /venv/main/bin ] || return 0
  # A workload that names an environment, or places this one in its PATH, has made its own choice.
  case ${VIRTUAL_ENV:-/venv/main} in /venv/main | /venv/main/) ;; *) return 0 ;; esac
  case :$PATH: in *:/venv/main/bin:*) ;; *) export PATH="/venv/main/bin:$PATH" ;; esac
}

work() {
  use_vast_python
  if [ "$min_rate" != 0 ] && [ -z "$benchmark$bench_passed" ]; then
    fail "it must reach $min_rate/h, but its workload has no benchmark command"
  fi
  do_setup
  do_benchmark || return
  : >"$boot/started"
  [ -z "$run" ] || do_run
}

start_work() {
  # shellcheck source=/dev/null
  . "$home/job"
  export MIN_RATE="$min_rate"
  work &
  worker=$!
  put "$boot/work.id" "$(identity "$worker")"
}

# --- The manager

# request PATH [CURL OPTIONS] leaves the answer in $boot/reply, and its status in $code.
request() {
  path=$1
  shift
  : >"$boot/reply"
  code=$(curl -sS --connect-timeout 10 -m 30 -o "$boot/reply" -w '%{http_code}' \
    -H "Authorization: Bearer $VAST_MANAGER_TOKEN" "$@" "$manager$path" 2>"$boot/error") && [ "$code" = 200 ]
}

field() { sed -n "s/.*\"$1\":\"\{0,1\}\([^\",}]*\).*/\1/p" "$boot/reply"; }

# A proxy's page can come with status 200 too.
post() {
  request "/api/trpc/instances.$1" -H 'Content-Type: application/json' -H 'Expect:' --data-binary "@$boot/body" &&
    grep -q '^{"result"' "$boot/reply"
}

# deliver NAME [FIELDS] updates $state from the answer.
deliver() {
  printf '{%s}' "${2:-}" >"$boot/body"
  post "$1" || return
  [ -z "$away" ] || say "The manager answers again"
  state=$(field state) away='' heard_at=$(now)
}

# The same, but a failure counts as the manager being away, and is logged once.
report() {
  deliver "$@" && return
  cause=$(sed -n 's/^{"error":{"message":"\(.*\)","code".*/\1/p' "$boot/reply")$(contents "$boot/error")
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
  report register "\"label\":\"$label\",\"bootId\":\"$boot_id\"" || return
  own_token=$(field token)
  if [ -n "$own_token" ]; then
    VAST_MANAGER_TOKEN=$own_token
    put "$home/token" "$own_token"
  fi
  RUNNER_ID=$(field runnerId)
  put "$home/runner-id" "$RUNNER_ID"
  say "Registered as instance $(field id), runner $RUNNER_ID"
}

fetch_job() { request /worker/job && grep -q '^# vast-manager job' "$boot/reply" && mv "$boot/reply" "$home/job"; }

heartbeat() {
  completed=$(contents "$COMPLETED_FILE" | number 1e15)
  progress=$(contents "$PROGRESS_FILE" | number 1)
  fields=${completed:+,\"completed\":$completed}${progress:+,\"progress\":$progress}
  job_status=''
  if [ "$want_status" = true ] && [ -n "$status_url" ]; then
    job_status=$(curl -fsg -m 2 --noproxy '*' "$status_url" | head -c "$STATUS_BYTES")
  fi
  # A status that the manager cannot read must not cost the heartbeat.
  { [ -n "$job_status" ] && deliver heartbeat "\"status\":$job_status$fields"; } ||
    report heartbeat "${fields#,}" || return
  want_status=$(field wantStatus)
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
    [ "$state" != running ] && [ -f "$boot/started" ] && report running
  fi
}

# Succeeds once the work has ended. Only the command's own process is signalled, so that it can let its children finish.
drain() {
  draining || say "Draining"
  : >"$boot/drain"
  if id=$(live_process "$boot/command.id") && [ "$id" != "$signalled" ]; then
    kill -s TERM "$id"
    signalled=$id
  fi
  ! live_process "$boot/work.id" >/dev/null
}

stop_if_abandoned() {
  [ -n "$self_stop_seconds" ] && [ $(($(now) - heard_at)) -ge "$self_stop_seconds" ] || return 0
  [ $(($(now) - ${stop_sent_at:-0})) -ge 60 ] || return 0
  stop_sent_at=$(now)
  say "No answer from the manager for $self_stop_seconds s: stopping this instance"
  say "Vast answered: $(curl -sS -m 30 -X PUT -H "Authorization: Bearer ${CONTAINER_API_KEY:-}" \
    -H 'Content-Type: application/json' -d '{"state":"stopped"}' "$vast_url/api/v0/instances/${CONTAINER_ID:-}/" 2>&1)"
}

# --- Logs

# Sends the next chunk of one log, and sets $more if there may be another. The offset moves only once it is stored.
ship_chunk() {
  log=$WORKER_LOG_DIR/$1.log
  offset=$(contents "$home/sent/$1")
  offset=${offset:-0}
  tail -c "+$((offset + 1))" "$log" | head -c "$CHUNK_BYTES" >"$boot/chunk"
  [ -s "$boot/chunk" ] || return 0
  size=$(wc -c <"$boot/chunk")
  [ "$size" -lt "$CHUNK_BYTES" ] || more=yes
  printf '{"source":"%s","offset":%s,"base64":"%s"}' "$1" "$offset" "$(base64 <"$boot/chunk" | tr -d '\n')" >"$boot/body"
  post pushLogs || return
  put "$home/sent/$1" $((offset + size))
  # Frees the disk behind what was sent long ago. Unlike truncation, it moves no offset and races no writer.
  spare=$((offset - 64 * CHUNK_BYTES))
  [ "$spare" -le 0 ] || fallocate -p -o 0 -l "$spare" "$log" 2>/dev/null || true
}

# ship_logs SECONDS [flushing] takes the logs in turn, so that a flood in one starves neither the others nor heartbeats.
ship_logs() {
  until_time=$(($(now) + $1)) flushing=${2:-}
  while :; do
    more=''
    for file in "$WORKER_LOG_DIR"/*.log; do
      name=${file##*/}
      case ${name%.log} in '' | *[!A-Za-z0-9_.-]*) continue ;; esac
      ship_chunk "${name%.log}" && continue
      case $code in
        400) ;;
        429) more=${more:-$flushing} && sleep "$TICK" ;;
        *) return 0 ;;
      esac
    done
    [ -n "$more" ] && [ "$(now)" -lt "$until_time" ] || return 0
  done
}

flush_logs() { ship_logs 30 flushing; }

# --- Main

if live_process "$boot/script.id" >/dev/null; then
  echo "The worker script is already running"
  exit 0
fi
stop_work
rm -rf "$boot"
mkdir -p "$boot" "$home/sent" "$WORKER_LOG_DIR" && chmod 700 "$home" || exit 1
# Freed on a failure, so that a command that filled the disk can still be reported.
head -c "$((8 * CHUNK_BYTES))" /dev/urandom >"$home/reserve"
put "$boot/script.id" "$(identity $$)"
trap 'stop_work; say "Stopped by a signal"; ship_logs 2 flushing; exit 0' TERM INT
trap '' HUP

boot_id=$(now)-$$-$(contents /proc/sys/kernel/random/uuid)
heard_at=$(now)
RUNNER_ID=$(contents "$home/runner-id")
[ ! -s "$home/token" ] || VAST_MANAGER_TOKEN=$(contents "$home/token")
export RUNNER_ID VAST_MANAGER_TOKEN
say "Reporting to $manager"

ticks=0
while [ "$state" != killed ]; do
  due=$((ticks % TICKS_PER_HEARTBEAT == 0))
  ticks=$((ticks + 1))
  if [ -n "$state" ] && { [ "$due" = 1 ] || [ "$want_status$away" = true ]; }; then heartbeat; fi
  if [ -z "$away" ] || [ "$due" = 1 ]; then
    # A report that changes nothing, such as a repeated register, waits for the next tick.
    while before=$state && report_next && [ "$state" != "$before" ]; do :; done
  fi

  case $worker:$state in
    :draining | :stopped | :killed | ?*:*) ;;
    # With the manager away, a restarted container goes on with the job that it had.
    *) if { [ -z "$away" ] && fetch_job; } || [ -f "$home/job" ]; then start_work; fi ;;
  esac

  if [ -n "$away" ]; then
    stop_if_abandoned
  elif [ $((ticks % 2)) = 0 ]; then
    ship_logs 3
  fi
  sleep "$TICK"
done
say "The manager has ended this instance"
stop_work
