#!/usr/bin/env bash
# Formatters and linters on all code, and type checkers on source.
# shellcheck source=scripts/lib.sh
source "$(dirname "$0")/lib.sh"

ensure_rust
if ! { cargo clippy --version && cargo fmt --version; } >/dev/null 2>&1; then
  rustup component add clippy rustfmt
fi

cargo fmt --all --check
cargo clippy --workspace --all-targets --locked -- -D warnings
# As wallets build them: with no feature that the detector or the examples turn on.
cargo clippy --package zcash-omr --package zcash-omr-net --locked -- -D warnings
cargo clippy --package zcash-omr-detector --no-default-features --locked -- -D warnings
have shellcheck || apt_install shellcheck
shellcheck --external-sources .ci/run scripts/*.sh

if [ "$(uname)" = Linux ]; then
  have systemd-analyze || apt_install systemd
  # It wants the unit's command to exist, and only warns of a misspelt setting.
  unit=$(mktemp -d)/omr-detector.service
  sed 's|=/usr/local/bin/omr-detector |=/bin/true |' detector/omr-detector.service >"$unit"
  problems=$(systemd-analyze verify --recursive-errors=no "$unit" 2>&1) || die "$problems"
  [ -z "$problems" ] || die "$problems"
  systemd-analyze security --offline=true --threshold=20 --no-pager "$unit" | tail -1
  rm -r "$(dirname "$unit")"
fi

ensure_python_linters
ruff check .
ruff format --check .
mypy --strict tests/reference
mypy --strict --ignore-missing-imports scripts/estimate

build_wasm_package
npx prettier --check .
npx eslint --max-warnings 0 .
npx tsc -p sdk-wasm
npx tsc -p examples/web-wallet
