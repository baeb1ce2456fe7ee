# Runs commands as timed steps, some of them side by side. It is sourced by ./test and .ci/run.
#
# A lane is a function that runs steps one after another, and stops at the first that fails. Lanes run side by side.

logs=$(mktemp -d)
lanes=()

# step NAME COMMAND...: runs the command, and then prints its name, time and output in one piece.
step() {
  local name=$1 started=$SECONDS status=0 log outcome
  shift
  log=$(mktemp "$logs/step.XXXXXX")
  print_alone echo "-- started: $name"
  "$@" >"$log" 2>&1 || status=$?
  outcome=$(printf '%4d s  %s' $((SECONDS - started)) "$name")
  ((status == 0)) || outcome+=" FAILED with exit code $status"
  echo "$outcome" >>"$logs/times"
  print_alone cat <(printf '\n== %s\n$ %s\n' "$outcome" "$*") "$log"
  return "$status"
}

# Runs a command that prints, while no other lane does.
print_alone() {
  until mkdir "$logs/printing" 2>/dev/null; do sleep 0.1; done
  "$@" || true
  rmdir "$logs/printing"
}

# start_lane COMMAND...: starts it in a process group of its own, so that all that it starts can be stopped together.
start_lane() {
  set -m
  "$@" </dev/null &
  lanes+=($!)
  set +m
}

# Waits for every lane to end, and fails if any of them failed.
wait_for_lanes() {
  local lane status=0
  for lane in "${lanes[@]}"; do
    wait "$lane" || status=1
  done
  lanes=()
  return "$status"
}

# Interrupts the lanes as Ctrl-C would, so that pytest stops its servers. What is left after 20 seconds is killed.
stop_lanes() {
  local lane deadline=$((SECONDS + 20))
  ((${#lanes[@]})) || return 0
  for lane in "${lanes[@]}"; do
    kill -INT -- "-$lane" 2>/dev/null || true
  done
  for lane in "${lanes[@]}"; do
    while ((SECONDS < deadline)) && kill -0 -- "-$lane" 2>/dev/null; do sleep 0.2; done
    kill -KILL -- "-$lane" 2>/dev/null || true
  done
}

finish() {
  local status=$? outcome=passed
  trap '' INT TERM HUP
  stop_lanes
  ((status == 0)) || outcome=FAILED
  printf '\n== Times (steps overlap)\n'
  cat "$logs/times" 2>/dev/null || true
  printf '%4d s  in all: %s%s\n' "$SECONDS" "$outcome" "${FLATMILL_SEED:+, with FLATMILL_SEED=$FLATMILL_SEED}"
  rm -rf "$logs"
}

trap finish EXIT
trap 'exit 130' INT TERM HUP
