#!/usr/bin/env bash
# Runs a detector and three workers on a real NATS, on loopback. Set NATS_SERVER to use your own build.
# shellcheck source=scripts/lib.sh
source "$(dirname "$0")/lib.sh"

ensure_rust
NATS_SERVER=${NATS_SERVER:-$(bash scripts/nats.sh)}
export NATS_SERVER

cargo test --locked --workspace --test operations -- --ignored cluster::
