# shellcheck shell=sh
# Runs the manager's tasks. Each has a folder, named ID.ATTEMPT, until the manager has its result.

tasks=$boot/tasks

# In hundredths of a second, from a clock that is never set. It leaves the answer in $moment.
read_clock() {
  read -r moment _ </proc/uptime
  moment=${moment%.*}${moment#*.}
}

# start_task NAME SECONDS COMMAND VARIABLES, the last two in base64.
start_task() {
  dir=$tasks/$1 slot=0
  [ ! -d "$dir" ] || return 0
  while grep -qsx "$slot" "$tasks"/*/slot; do slot=$((slot + 1)); done
  read_clock
  # The notes are made now, so that a task which fills the disk can still be reported.
  mkdir -p "$dir/work" && echo "$slot" >"$dir/slot" && echo "$moment $2" >"$dir/began" && : >"$dir/log" && mkfifo "$dir/pipe" &&
    echo >"$dir/waiter" && echo >"$dir/id" && echo >"$dir/end" && echo >"$dir/ending" && echo 0 >"$dir/sent" &&
    printf %s "$3" | base64 -d >"$dir/command" && printf %s "$4" | base64 -d >"$dir/env" || return
  chmod +x "$dir/command"
  run_task "$1" &
  note "tasks/$1/waiter" $!
}

run_task() {
  case $(head -c 2 "$dir/command") in '#!') shell='env' ;; *) shell='sh' ;; esac
  # Through a pipe, since `echo >/dev/stderr` would empty a file.
  cat "$dir/pipe" >>"$dir/log" &
  copier=$!
  (
    export TASK_SLOT="$slot" TASK_DIR="$dir/work"
    # Settled first, since the task's variables may have any name.
    set -- "$dir/env" "$(command -v setsid || command -v env)" "$(command -v "$shell")" "$dir/command"
    # shellcheck source=/dev/null
    . "$1"
    shift
    exec "$@"
  ) </dev/null >"$dir/pipe" 2>&1 &
  session=$!
  note "tasks/$1/id" "$(identity "$session")"
  wait "$session"
  status=$?
  # One that is being ended has had its signal, and its children have their time too.
  read -r why <"$dir/ending"
  [ -z "$why" ] || await_session "$session"
  kill_session "$session"
  # A process that has left the session may hold the pipe open.
  { sleep 1 && kill "$copier"; } &
  wait "$copier"
  kill $!
  finish_task "$1" "$status"
  if id=$(live_process run_tasks.id); then kill -s USR1 "$id"; fi
} 2>/dev/null

finish_task() {
  read -r began _ <"$tasks/$1/began"
  read_clock
  end_line "$tasks/$1/log"
  note "tasks/$1/end" "$2 $((moment - began))"
}

await_session() {
  waited=0
  while [ -n "$(in_session "$1")" ] && [ $((waited += 1)) -le 10 ]; do sleep "$TICK"; done
}

# end_task NAME WHY. It has ten ticks to save what it can.
end_task() {
  read -r why <"$tasks/$1/ending"
  [ -z "$why" ] || return 0
  note "tasks/$1/ending" "$2"
  {
    # It may have only just been started.
    [ -n "$(noted "tasks/$1/id")" ] || sleep 1
    if session=$(live_process "tasks/$1/id"); then
      kill_session "$session" TERM
      await_session "$session"
      kill_session "$session"
    fi
    if session=$(live_process "tasks/$1/id"); then kill -KILL "$session"; fi
    # Whatever was waiting for it may have been killed.
    sleep "$(ticks_of 15)"
    [ ! -d "$tasks/$1" ] || [ -n "$(noted "tasks/$1/end")" ] || finish_task "$1" 137
  } >/dev/null 2>&1 &
}

stop_tasks() {
  for dir in "$tasks"/*; do
    if session=$(live_process "tasks/${dir##*/}/id"); then kill_session "$session"; fi
  done 2>/dev/null
}

# Ends the tasks that are past their timeout, or whose status nothing would note. It counts them all in $count, and sets $news if one has ended.
look_at_tasks() {
  count=0 news=''
  read_clock
  for dir in "$tasks"/*; do
    [ -d "$dir" ] || continue
    count=$((count + 1))
    read -r waiter <"$dir/waiter"
    [ -d "/proc/$waiter" ] || waiter=gone
    read -r status _ <"$dir/end"
    read -r began seconds <"$dir/began"
    if [ -n "$status" ]; then
      news=yes full=false
    elif [ "$waiter" = gone ]; then
      end_task "${dir##*/}" orphan
    elif [ $((moment - began)) -ge $((100 * seconds)) ]; then
      end_task "${dir##*/}" timeout
    fi
  done
}

# Adds a task to $held: its new output, and its result if it has one. $steps says what to do once that is stored.
describe_task() {
  name=${1##*/} output='' ended=''
  # Before the size, so that a result never goes without the last of its output.
  read -r status lasted <"$1/end"
  read -r offset <"$1/sent"
  size=$(wc -c <"$1/log")
  # The manager keeps only the end of a long log, and the next task must not wait for the rest.
  [ $((size - offset)) -le "$SYNC_BYTES" ] || offset=$((size - SYNC_BYTES))
  bytes=$((size - offset < room ? size - offset : room))
  [ "$bytes" -le 0 ] || output=$(tail -c "+$((offset + 1))" "$1/log" | head -c "$bytes" | encoded) room=$((room - bytes))
  if [ -n "$status" ] && [ $((offset + bytes)) -ge "$size" ]; then
    read -r why <"$1/ending"
    [ "$why" = timeout ] && timed_out=true || timed_out=false
    ended=",\"ended\":{\"exitCode\":$status,\"seconds\":${lasted}e-2,\"timedOut\":$timed_out}"
    steps="$steps $name:done"
  elif [ -n "$output" ]; then
    steps="$steps $name:$((offset + bytes))"
  fi
  held="$held${held:+,}{\"id\":${name%.*},\"attempt\":${name#*.},\"offset\":$offset,\"base64\":\"$output\"$ended}"
}

# Tells the manager all that is here, and does as it answers.
sync_tasks() {
  held='' steps='' room=$SYNC_BYTES going=''
  # Those that have ended come first, so that another's flood of output holds back no result.
  for dir in "$tasks"/*; do
    [ -d "$dir" ] || continue
    read -r status _ <"$dir/end"
    if [ -n "$status" ]; then describe_task "$dir"; else going="$going ${dir##*/}"; fi
  done
  for each in $going; do describe_task "$tasks/$each"; done
  # The main loop may have moved to a new address, or enrolled again.
  recall_address
  manager=${VAST_MANAGER_URL%/}
  [ ! -s "$home/token" ] || read -r VAST_MANAGER_TOKEN <"$home/token"
  body="{\"bootId\":\"$boot_id\",\"held\":[$held],\"full\":$full}"
  post syncTasks || return

  for step in $steps; do
    dir=$tasks/${step%:*} size=${step#*:}
    if [ "$size" = 'done' ]; then
      # The next task does not wait for a large folder to go.
      if mv "$dir" "$boot/done.${dir##*/}"; then rm -rf "$boot/done.${dir##*/}" & else rm -rf "$dir"; fi
    else
      note "tasks/${step%:*}/sent" "$size"
      free_log "$dir/log" "$size"
    fi
  done
  for dir in "$tasks"/*; do
    case $reply in *"\"${dir##*/}\""*) end_task "${dir##*/}" stop ;; esac
  done
  case $reply in *'"start":[{'*) ;; *) return 0 ;; esac
  shape='^"id":\([0-9]*\),"attempt":\([0-9]*\),"seconds":\([0-9]*\),"command":"\([^"]*\)","env":"\([^"]*\)".*'
  for task in $(printf '%s\n' "$reply" | tr '{' '\n' | sed -n "s/$shape/\1.\2:\3:\4:\5/p"); do
    IFS=:
    # shellcheck disable=SC2086
    set -- $task
    unset IFS
    start_task "$@" && continue
    # What the last task left may still be on its way out.
    rm -rf "${tasks:?}/$1" "$boot"/done.* 2>/dev/null
    start_task "$@" && continue
    rm -rf "${tasks:?}/$1"
    # Another task may give its room back.
    full=true
    for dir in "$tasks"/*; do [ -d "$dir" ] || fail "There is no room on the disk for task ${1%.*}"; done
  done
}

# Started by a heartbeat's reply. It ends once the manager has every result and no further task.
run_tasks() {
  trap 'woken=yes' USR1
  waited=$TICKS_PER_SYNC synced='' full=false
  while :; do
    woken=''
    look_at_tasks
    [ "$count$synced" != 0yes ] || return 0
    if [ "$news$synced" = yesyes ] || [ $((waited += 1)) -ge "$TICKS_PER_SYNC" ]; then
      waited=0 synced=''
      sync_tasks && synced=yes && continue
      [ "$count" != 0 ] || return 0
    fi
    [ -n "$woken" ] || { sleep "$TICK" & wait $!; }
  done
}
