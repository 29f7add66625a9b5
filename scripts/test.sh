#!/usr/bin/env bash
# Every test outside the named test:* suites.
# shellcheck source=scripts/lib.sh
source "$(dirname "$0")/lib.sh"

ensure_rust
cargo test --release --workspace --locked
