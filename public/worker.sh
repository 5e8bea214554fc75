#!/bin/sh
# vast-manager worker: runs a workload's setup, benchmark and run commands and its tasks, and reports to the manager.
#
# `work` runs the commands in the background and leaves facts in files. It never waits for the manager. The main loop
# tells the manager whatever it has not heard yet, so an outage, a restart and a restored backup are all the same case.

: "${VAST_MANAGER_URL:?is not set}" "${VAST_MANAGER_TOKEN:?is not set}"

# The manager asks a script only for what its version can do.
VERSION=5
TICK=${VAST_MANAGER_TICK:-1}
TICKS_PER_HEARTBEAT=5
TICKS_PER_SYNC=3
LONGEST_BACKOFF_TICKS=60
STEADY_SECONDS=60
LONG_RUN_SECONDS=600
GPU_IN_USE=2
CHUNK_BYTES=262144
REST_BYTES=65536
SYNC_BYTES=1048576
STATUS_BYTES=65536
EXEC_BYTES=65536
NEWLINE='
'

base=${VAST_MANAGER_DIR:-${HOME:-/root}/.vast-manager}
rented_url=${VAST_MANAGER_URL%/}
given_token=$VAST_MANAGER_TOKEN
label=$(printf %s "${VAST_CONTAINERLABEL:-${CONTAINER_ID:+C.$CONTAINER_ID}}" | tr -cd 'A-Za-z0-9.')
# Named after the instance, so that a disk copied from another one passes nothing on.
home=$base/$(printf %s "$given_token $label" | cksum | tr ' ' -)
boot=$home/boot
export WORKER_LOG_DIR="$home/logs" PROGRESS_FILE="$boot/progress" COMPLETED_FILE="$home/completed"

# Set by the job file, which the manager writes.
setup='' benchmark='' run='' min_rate=0 bench_passed='' forget_rate='' status_url='' vast_image=''
health_command='' health_port='' health_path='' health_seconds='' health_failures='' start_seconds=900
self_stop_seconds=${VAST_MANAGER_SELF_STOP_SECONDS:-} vast_url=${VAST_MANAGER_VAST_URL:-}

away='' want_status='' body='' obeyed='' obeyed_before='' told='' move_at='' wait_seconds='' keep_bytes=4000
rest_seconds='' resting='' signs_told=''

# The manager serves one file, with each part in place of the line that names it.
# shellcheck source=public/worker/text.sh
. "${0%/*}/worker/text.sh"
# shellcheck source=public/worker/processes.sh
. "${0%/*}/worker/processes.sh"
# shellcheck source=public/worker/phases.sh
. "${0%/*}/worker/phases.sh"
# shellcheck source=public/worker/run.sh
. "${0%/*}/worker/run.sh"
# shellcheck source=public/worker/vitals.sh
. "${0%/*}/worker/vitals.sh"
# shellcheck source=public/worker/manager.sh
. "${0%/*}/worker/manager.sh"
# shellcheck source=public/worker/orders.sh
. "${0%/*}/worker/orders.sh"
# shellcheck source=public/worker/rental.sh
. "${0%/*}/worker/rental.sh"
# shellcheck source=public/worker/logs.sh
. "${0%/*}/worker/logs.sh"
# shellcheck source=public/worker/rest.sh
. "${0%/*}/worker/rest.sh"
# shellcheck source=public/worker/tasks.sh
. "${0%/*}/worker/tasks.sh"

start_work() {
  # shellcheck source=/dev/null
  . "$home/job"
  export MIN_RATE="$min_rate"
  [ -z "$forget_rate" ] || rm -f "$home/rate"
  use_vast_python
  working=yes
  in_background work
  if command -v nvidia-smi >/dev/null; then in_background watch_gpus; fi
  if command -v nvidia-smi >/dev/null || has_check; then in_background watch_health; fi
}

# For a start of the container, and for an update of its commands.
begin_boot() {
  stop_work
  rm -rf "$boot"
  mkdir -p "$boot" "$home/sent" "$WORKER_LOG_DIR" && chmod 700 "$home" || exit 1
  # Freed on a failure, so that a command that filled the disk can still be reported.
  head -c "$((8 * CHUNK_BYTES))" /dev/urandom >"$home/reserve"
  for name in command.id run_tasks.id attempt exits health gpu gpu.busy gpu.lost; do note "$name"; done
  note script.id "$(identity $$)"
  boot_id=$(now)-$$-$(contents /proc/sys/kernel/random/uuid)
  state='' working='' signalled='' update_by='' job_tries=0
}

if live_process script.id >/dev/null; then
  echo "The worker script is already running"
  exit 0
fi
begin_boot
trap 'stop_work; say "Stopped by a signal"; ship_logs 2 flushing; exit 0' TERM INT
trap '' HUP

recall_address
manager=${VAST_MANAGER_URL%/}
heard_at=$(now)
end_at=$(contents "$home/end-at" || echo "${VAST_MANAGER_END_AT:-}")
unsure_until=$(ticks_of 60)
unsure_until=$((heard_at + ${unsure_until%.*}))
RUNNER_ID=$(contents "$home/runner-id")
[ ! -s "$home/token" ] || VAST_MANAGER_TOKEN=$(contents "$home/token")
export RUNNER_ID VAST_MANAGER_TOKEN
say "Reporting to $manager"

ticks=0
while [ "$state" != killed ]; do
  due=$((ticks % TICKS_PER_HEARTBEAT == 0))
  ticks=$((ticks + 1))
  [ -z "$state" ] || keep_in_touch
  case $state in draining | stopped | killed) update_by='' ;; esac
  if [ -n "$update_by" ] && stand_down; then begin_boot; fi
  # A command that fails because it was told to stand down is no news.
  if [ -z "$update_by" ] && { [ -z "$away" ] || [ "$due" = 1 ]; }; then
    # A report that changes nothing, such as a repeated register, waits for the next tick.
    while before=$state && report_next && [ "$state" != "$before" ]; do :; done
  fi

  case $working:$state in
    :draining | :stopped | :killed | ?*:*) ;;
    *) if has_job; then start_work; fi ;;
  esac

  end_if_time_is_up
  if [ -n "$away" ]; then
    stop_if_abandoned
  elif [ -z "$resting" ] && [ $((ticks % 2)) = 0 ]; then
    ship_logs 3
  fi
  sleep "$TICK"
done
say "The manager has ended this instance"
stop_work
# Its destroy may never reach Vast.
until [ -z "$end_at" ] || end_if_time_is_up; do sleep "$TICK"; done
