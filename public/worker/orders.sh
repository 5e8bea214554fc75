# shellcheck shell=sh
# Does what a heartbeat's reply asks.

# The manager repeats a command until a heartbeat names it as done.
obey() {
  case " $obeyed_before " in *" $1 "*) obeyed=$1 && return ;; esac
  obeyed=$1 obeyed_before=$(printf %s "$obeyed_before $1" | tail -c 400) ticks=0
  case $2 in
    restart) restart_run ;;
    update) update_by=$(($(now) + $(field seconds))) ;;
    exec) run_for_operator "$1" "$(field seconds)" "$(field base64 | base64 -d)" & ;;
  esac
}

# run_for_operator ID SECONDS TEXT needs no room on the disk, since a full one is a reason to look.
run_for_operator() {
  began=$(now) keep_bytes=$((EXEC_BYTES + 16)) timed_out=false tries=0
  use_vast_python
  probe "$2" sh -c "$3"
  case $outcome in 124 | 137) [ $(($(now) - began)) -lt "$2" ] || timed_out=true ;; esac
  result="{\"id\":$1,\"exitCode\":$outcome,\"timedOut\":$timed_out,\"base64\":\"$(printf %s "$answer" | encoded)\"}"
  until body=$result && post execDone || [ $((tries += 1)) -ge 60 ]; do sleep "$TICK"; done
}

# Succeeds once the work has ended as in a drain, or has had its time.
stand_down() {
  drain || [ "$(now)" -ge "$update_by" ] || return 1
  [ -z "$signalled" ] || kill -KILL "-$signalled" 2>/dev/null
  say "Starting over with new commands, as the manager asks"
}

recall_address() {
  moved=$(contents "$base/moved")
  case $moved in "$rented_url "*) VAST_MANAGER_URL=${moved#* } ;; esac
}

# move_to URL, once the manager knows this worker there too. The start-up script reads the same file.
move_to() {
  case $1 in http://* | https://*) ;; *) return 0 ;; esac
  [ "$(now)" -ge "${move_at:-0}" ] || return 0
  known=$manager manager=${1%/} body={} wait_seconds=5
  if post checkAddress && put "$base/moved" "$rented_url $manager"; then
    VAST_MANAGER_URL=$manager ticks=0
    say "Reporting to $manager from now on"
  else
    [ -n "$move_at" ] || say "The manager's new address, $manager, does not answer yet"
    pause=$(ticks_of 30)
    manager=$known move_at=$(($(now) + ${pause%.*}))
  fi
  wait_seconds=''
}
