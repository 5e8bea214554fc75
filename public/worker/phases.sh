# shellcheck shell=sh
# The workload's commands, from setup to the start of `run`.

# execute NAME TEXT [SOURCE FOR STDERR] runs a command in a process group of its own. It sets $group and $status.
execute() {
  say "Starting $1"
  script_of "$1" "$2"
  recall_address
  rm -f "$PROGRESS_FILE"
  output=$WORKER_LOG_DIR/$1.log errors=$WORKER_LOG_DIR/${3:-$1}.log
  "$(command -v setsid || echo env)" "$shell" "$boot/$1" </dev/null >>"$output" 2>>"$errors" &
  group=$!
  note command.id "$(identity "$group")"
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
  quote=${2:+$(last_lines 1 <"$WORKER_LOG_DIR/$2.log")}
  say "$1"
  put "$boot/failure" "$1${quote:+: $quote}"
  exit 1
}

in_words() { echo "status $1$([ "$1" != 137 ] || echo ' (signal 9, which usually means out of memory)')"; }

do_setup() {
  if [ -n "$setup" ] && [ "$(contents "$home/setup.done" || echo never)" != "$(printf %s "$setup" | cksum)" ]; then
    execute setup "$setup" || fail "setup exited with $(in_words $?)" setup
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
    execute benchmark "$benchmark" benchmark-stderr || fail "benchmark exited with $(in_words $?)" benchmark-stderr
    rate=$(tail -c "+$((earlier + 1))" "$WORKER_LOG_DIR/benchmark.log" | number 1e15)
    [ -n "$rate" ] || fail "benchmark must end with a line that holds one number, its rate" benchmark
    say "The benchmark's rate is $rate/h"
    put "$home/rate" "$rate"
  fi
  awk -v rate="$(contents "$home/rate")" -v least="$min_rate" 'BEGIN { exit (rate + 0 < least + 0) }'
}

# Vast's images, and those built on them, keep Python here and activate it only in a login shell.
use_vast_python() {
  [ -n "$vast_image" ] || [ -d /venv/main/bin ] || return 0
  # A workload that names an environment, or places this one in its PATH, has made its own choice.
  case ${VIRTUAL_ENV:-/venv/main} in /venv/main | /venv/main/) ;; *) return 0 ;; esac
  case :$PATH: in *:/venv/main/bin:*) ;; *) export PATH="/venv/main/bin:$PATH" ;; esac
}

work() {
  if [ "$min_rate" != 0 ] && [ -z "$benchmark$bench_passed" ]; then
    fail "it must reach $min_rate/h, but its workload has no benchmark command"
  fi
  do_setup
  do_benchmark || return
  : >"$boot/started"
  if [ -n "$run" ]; then do_run; else begin_attempt; fi
}
