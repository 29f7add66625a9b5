#!/usr/bin/env bash
# Generates the API reference into reference/. Any warning is an error.
#   docs.sh [js | rust]   generates only that one
# shellcheck source=scripts/lib.sh
source "$(dirname "$0")/lib.sh"

generate_js() {
  ensure_node_modules
  npx typedoc --logLevel Warn
  say "JavaScript: reference/js/index.html"
}

generate_rust() {
  local name packages=()
  ensure_rust
  for name in $(published_crates); do packages+=(--package "$name"); done
  rm -rf "$TARGET/doc" reference/rust
  # Links from one crate to another need the other's folder to be there already.
  for name in $(published_crates); do mkdir -p "$TARGET/doc/${name//-/_}"; done
  RUSTDOCFLAGS="-D warnings" cargo doc --locked --no-deps --lib "${packages[@]}" \
    --features zcash-omr/client-backend,zcash-omr/phrase,zcash-omr-net/directory,zcash-omr-net/send,zcash-omr-net/vault
  mkdir -p reference
  cp -R "$TARGET/doc" reference/rust
  say "Rust: reference/rust/zcash_omr/index.html"
}

[ $# -gt 0 ] || set -- js rust
require_steps generate_ "$@"
for language in "$@"; do "generate_$language"; done
