# shellcheck shell=sh
# Watches the GPUs and the job's health, each in a process of its own, so that a check that hangs delays no heartbeat.

# Notes the highest use and temperature, or why a GPU is lost.
read_gpus() {
  probe 30 nvidia-smi --query-gpu=utilization.gpu,temperature.gpu --format=csv,noheader,nounits
  # A slow answer, as under a heavy load, shows nothing.
  case $outcome in 124 | 137) return ;; esac
  # shellcheck disable=SC2046
  set -- $(printf '%s\n' "$answer" | awk -F ', *' 'NF == 2 && $1 ~ /^([0-9]+|.?N.A.?|.Not Supported.)$/ {
    count++
    if ($1 !~ /^[0-9]+$/) unknown = 1; else if ($1 + 0 > use) use = $1 + 0
    if ($2 + 0 > heat) heat = $2 + 0
  } END { print count + 0, unknown ? "null" : use + 0, heat ? heat : "null" }')
  known=$(contents "$home/gpus")
  # The lines count, and not the status, which is also set for a mere warning.
  if [ "$1" -gt 0 ] && [ "$1" -ge "${known:-0}" ]; then
    [ "$1" = "$known" ] || put "$home/gpus" "$1"
    note gpu.lost
    note gpu "$(now) $2 $3"
    [ "$2" = null ] || [ "$2" -lt "$GPU_IN_USE" ] || note gpu.busy "$(now)"
    return
  fi
  note gpu
  # An image's own nvidia-smi may never work, beside a job that does. So only this error needs no earlier success.
  case $known$answer in [0-9]* | *'NVML: Unknown Error'*) ;; *) return ;; esac
  [ "$1" = 0 ] || answer="nvidia-smi shows $1 of $known"
  note gpu.lost "Its GPU is lost: $(printf '%s\n' "$answer" | last_lines 1)"
}

watch_gpus() {
  pause=$(ticks_of "$TICKS_PER_HEARTBEAT")
  while :; do
    read_gpus
    sleep "$pause"
  done
}

has_check() { [ -n "$health_command$health_port" ]; }

# Leaves the reason for a failure in $answer.
check_job() {
  if [ -n "$health_command" ]; then
    probe "$patience" "$shell" "$boot/health-command" && return
    answer=$(printf '%s\n' "$answer" | last_lines 1)
    case $outcome in 124 | 137) answer="no answer within $patience s" ;; *) answer="status $outcome${answer:+: $answer}" ;; esac
    return 1
  fi
  [ -z "$health_port" ] ||
    answer=$(curl -sSg ${health_path:+-f} -m "$patience" --noproxy '*' -o /dev/null "http://127.0.0.1:$health_port$health_path" 2>&1)
}

# Notes each result, after the attempt that it is about.
watch_health() {
  pause=${health_seconds:-$(ticks_of 10)} checked='' allowed=$start_seconds
  patience=$(awk -v pause="$pause" 'BEGIN { print (pause > 5 ? int(pause) : 5) }')
  [ -z "$health_command" ] || script_of health-command "$health_command"
  while :; do
    attempt=$(noted attempt)
    [ "$attempt" = "$checked" ] || checked=$attempt health=starting failures=0
    if [ -z "$attempt" ]; then
      sleep "$TICK"
      continue
    fi
    age=$(($(now) - ${attempt% *}))
    answer=$(noted gpu.lost)
    if [ -n "$answer" ]; then
      failures=$((failures + 1))
    elif check_job; then
      # What a start takes is known from now on.
      [ "$health" != starting ] || allowed=$((3 * age + 2 < start_seconds ? 3 * age + 2 : start_seconds))
      health=passing failures=0 answer=''
    elif [ "$health" != starting ] || [ "$age" -ge "$allowed" ]; then
      failures=$((failures + 1))
    fi
    [ "$failures" -lt "${health_failures:-3}" ] || health=failing
    if has_check || [ "$health" = failing ] || [ -n "$(noted health)" ]; then
      note health "$attempt $health $(printf %s "$answer" | tail -c 1500 | encoded)"
    fi
    sleep "$pause"
  done
}

health_fields() {
  # shellcheck disable=SC2046
  set -- $(noted health)
  health=${3:-} detail=${4:-}
  # A result for an earlier attempt says nothing about this one.
  if [ "${1:-} ${2:-}" != "$(noted attempt)" ] && { has_check || [ "$health" = failing ]; }; then
    health=starting detail=''
  fi
  [ -z "$health" ] || printf ',"health":"%s","healthDetail":"%s"' "$health" "$detail"
}

gpu_fields() {
  # shellcheck disable=SC2046
  set -- $(noted gpu)
  [ $# = 0 ] || [ $(($(now) - $1)) -gt 60 ] || printf ',"gpuUtil":%s,"gpuTemp":%s' "$2" "$3"
  busy_at=$(noted gpu.busy)
  [ -z "$busy_at" ] || printf ',"gpuBusyAgo":%s' $(($(now) - busy_at))
}

disk_field() {
  df -Pk "$home" 2>/dev/null | LC_ALL=C awk 'NR == 2 && $3 + $4 > 0 { printf ",\"diskUsed\":%.3f", $3 / ($3 + $4) }'
}
