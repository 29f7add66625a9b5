#!/usr/bin/env bash
# Runs fuzz targets, each for FUZZ_SECONDS (600 by default).
#   fuzz.sh [TARGET...]   runs only these
# shellcheck source=scripts/lib.sh
source "$(dirname "$0")/lib.sh"

ensure_rust
have cargo-fuzz || cargo install cargo-fuzz --version 0.13.2 --locked --debug --root "$CACHE"
# Stable Rust has no sanitizers. Overflow checks and debug assertions are on.
flags=(--sanitizer none --codegen-units 16 --target-dir "$TARGET/fuzz")
cargo fuzz build "${flags[@]}"
# shellcheck disable=SC2046
[ $# -gt 0 ] || set -- $(cargo fuzz list)
for target in "$@"; do
  # libFuzzer's alarm would interrupt the HTTP client of `requests`.
  timeout=60
  [ "$target" != requests ] || timeout=0
  # Without the last flag, the few inputs that run a whole private fetch would take most of the time.
  cargo fuzz run "${flags[@]}" "$target" -- -max_total_time="${FUZZ_SECONDS:-600}" -timeout=$timeout \
    -entropic_scale_per_exec_time=1
done
