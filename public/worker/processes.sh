# shellcheck shell=sh
# Finding and ending processes.

# A process id with its start time, since a restarted container hands out the same ids again.
identity() { contents "/proc/$1/stat" | sed 's/.*) //' | awk -v id="$1" '$1 != "Z" { print id, $20 }'; }

# Prints the id of the process recorded in that note, if it still runs.
live_process() {
  recorded=$(noted "$1")
  [ -n "$recorded" ] && [ "$(identity "${recorded% *}")" = "$recorded" ] && echo "${recorded% *}"
}

group_lives() { grep -qsE "\) [^Z] [0-9]+ $1 " /proc/[0-9]*/stat; }
in_session() { grep -lsE "\) [^Z] [0-9]+ [0-9]+ $1 " /proc/[0-9]*/stat | cut -d/ -f3; }

# kill_session ID [SIGNAL]: the whole session, since a command such as `timeout` makes a process group of its own.
kill_session() {
  [ -n "${2:-}" ] || kill -KILL "-$1"
  for id in $(in_session "$1"); do kill -s "${2:-KILL}" "$id"; done
}

draining() { [ -f "$boot/drain" ]; }

# Ends a process group. In a drain it may take its time; otherwise it has ten ticks.
clear_group() {
  kill -TERM "-$1" 2>/dev/null
  waited=0
  while group_lives "$1"; do
    draining || [ $((waited += 1)) -le 10 ] || kill -KILL "-$1"
    sleep "$TICK"
  done
}

# in_background FUNCTION runs it until `stop_work`.
in_background() {
  "$1" &
  note "$1.id" "$(identity $!)"
}

stop_work() {
  for task in work watch_gpus watch_health run_tasks; do
    if id=$(live_process "$task.id"); then kill "$id"; fi
  done
  if id=$(live_process command.id); then kill -TERM "-$id" 2>/dev/null || kill "$id"; fi
  stop_tasks
}

# script_of NAME TEXT saves a command as $boot/NAME, and sets the $shell that runs it.
script_of() {
  [ -s "$boot/$1" ] || printf '%s\n' "$2" >"$boot/$1" && chmod +x "$boot/$1"
  case $2 in '#!'*) shell='env' ;; *) shell='sh' ;; esac
}

# probe SECONDS COMMAND... leaves nothing running. It sets $outcome to the status, and $answer to the end of the output.
probe() {
  answer=$({
    "$(command -v setsid || echo env)" timeout -s KILL "$@" </dev/null 2>&1 &
    wait $!
    ended=$?
    kill_session $!
    printf '\n%s' "$ended"
  } 2>/dev/null | tr -d '\000' | tail -c "$keep_bytes")
  outcome=${answer##*"$NEWLINE"} answer=${answer%"$NEWLINE"*}
  # A process that has left the session may have had the last word.
  outcome=${outcome%%[!0-9]*} outcome=${outcome:-1}
  return "$outcome"
}
