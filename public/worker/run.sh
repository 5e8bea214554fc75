# shellcheck shell=sh
# Keeps `run` going, and keeps count of how it ends. The manager judges that.

# Each start of `run` is an attempt. The note holds when it began, and is empty between two.
begin_attempt() { note attempt "$(now) $(contents /proc/sys/kernel/random/uuid)"; }

# Whether the attempt that has just ended was of use, however short.
did_work() {
  [ "$(contents "$COMPLETED_FILE")" = "$counted" ] || return 0
  [ "$status" -eq 0 ] || return 1
  busy_at=$(noted gpu.busy)
  [ "$lasted" -ge "$STEADY_SECONDS" ] || [ "${busy_at:-0}" -ge "$began" ]
}

note_exit() {
  [ "$lasted" -lt "$steady" ] || endings=0
  if [ "$status" -eq 0 ] || [ "$lasted" -ge "$STEADY_SECONDS" ]; then crashes=0 backoff=1; else crashes=$((crashes + 1)); fi
  if [ "$lasted" -ge "$LONG_RUN_SECONDS" ] || did_work; then endings=0 crashes=0; else endings=$((endings + 1)); fi
  # The next attempt has got over it once it has lasted twice as long.
  steady=$((2 * lasted > STEADY_SECONDS ? 2 * lasted : STEADY_SECONDS))
  lines=$(tail -c "+$((earlier + 1))" "$WORKER_LOG_DIR/run.log" | last_lines 3 | tail -c 1500 | encoded)
  note exits "$status $endings $crashes $steady $lines"
}

do_run() {
  endings=0 crashes=0 backoff=1 steady=$STEADY_SECONDS
  : >>"$WORKER_LOG_DIR/run.log"
  until draining; do
    began=$(now) counted=$(contents "$COMPLETED_FILE") earlier=$(wc -c <"$WORKER_LOG_DIR/run.log")
    begin_attempt
    execute run "$run"
    lasted=$(($(now) - began))
    note attempt
    # What it left behind would hold the GPU.
    clear_group "$group"
    if draining || rm "$boot/restarting" 2>/dev/null; then continue; fi
    note_exit
    say "run exited with status $status; it starts again in $backoff s"
    waited=0
    while [ $((waited += 1)) -le "$backoff" ] && ! draining; do sleep "$TICK"; done
    backoff=$((backoff * 2 > LONGEST_BACKOFF_TICKS ? LONGEST_BACKOFF_TICKS : backoff * 2))
  done
}

# The heartbeat's field on how `run` last ended.
exits_field() {
  # shellcheck disable=SC2046
  set -- $(noted exits)
  [ $# -gt 0 ] || return 0
  attempt=$(noted attempt)
  [ -z "$attempt" ] || [ $(($(now) - ${attempt% *})) -lt "$4" ] || set -- "$1" 0 0 "$4" "${5:-}"
  printf ',"exits":{"status":%s,"endings":%s,"crashes":%s,"lines":"%s"}' "$1" "$2" "$3" "${5:-}"
}

restart_run() {
  say "Restarting run, as the manager asks"
  note attempt
  if id=$(live_process command.id); then
    : >"$boot/restarting"
    clear_group "$id" &
  fi
  # Where there is no `run`, or it will not die, the checks go on all the same.
  { sleep "$(ticks_of 20)" && { [ -n "$(noted attempt)" ] || begin_attempt; }; } &
}

# Succeeds once the work has ended. Only the command's own process is signalled, so that it can let its children finish.
drain() {
  # Tasks may need what `run` serves.
  ! live_process run_tasks.id >/dev/null || return 1
  draining || say "Draining"
  : >"$boot/drain"
  if id=$(live_process command.id) && [ "$id" != "$signalled" ]; then
    kill -s TERM "$id"
    signalled=$id
  fi
  ! live_process work.id >/dev/null
}
