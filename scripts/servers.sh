# shellcheck shell=bash
# Runs servers for a script, and stops them when it ends. Source it after lib.sh.

# Only ends a hang.
PATIENCE_SECONDS=1800

# Our programs never ask a proxy for loopback. curl, Node.js and browsers have to be told.
no_proxy=${no_proxy:-${NO_PROXY:-}}
[ "$no_proxy" = '*' ] || no_proxy=${no_proxy:+$no_proxy,}127.0.0.1,::1,localhost
export no_proxy NO_PROXY=$no_proxy

WORK=$(mktemp -d)
servers=()
clean_up() {
  local pid
  # A second signal must not cut this short.
  trap '' INT TERM HUP
  for pid in ${servers[@]+"${servers[@]}"}; do
    kill "$pid" 2>/dev/null || true
    wait "$pid" 2>/dev/null || true
  done
  rm -rf "$WORK"
}
trap clean_up EXIT
trap 'exit 129' HUP
trap 'exit 130' INT
trap 'exit 143' TERM

require_servers() {
  local pid
  for pid in "${servers[@]}"; do
    kill -0 "$pid" 2>/dev/null || { tail -n 20 "$WORK"/*.log >&2; die "a server stopped"; }
  done
}

# Retries a command until it succeeds, for as long as every server is running.
wait_until() {
  local deadline=$((SECONDS + PATIENCE_SECONDS))
  until "$@"; do
    require_servers
    [ $SECONDS -lt $deadline ] || die "gave up waiting for: $*"
    sleep 0.3
  done
}

# Starts a command that prints "listening on URL", with its log under the given name, and sets URL.
start_server() {
  local log=$WORK/$1.log
  "${@:2}" >"$log" 2>&1 &
  servers+=($!)
  wait_until grep -qs '^listening on ' "$log"
  # shellcheck disable=SC2034 # For the caller.
  URL=$(sed -n 's/^listening on //p' "$log")
}

# Starts one of our binaries on a free loopback port, and sets URL.
serve() {
  start_server "$1" "$BIN/$1" serve --listen 127.0.0.1:0 "${@:2}"
}
