# shellcheck shell=bash
# Set-up shared by the scripts. Source it; it changes to the repository's root.
set -euo pipefail

ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
cd "$ROOT"
# Tools that are slow to build live outside the checkout, so that every clone shares them.
CACHE=${XDG_CACHE_HOME:-$HOME/.cache}/zcash-omr
TARGET=${CARGO_TARGET_DIR:-$ROOT/target}
# Tests and demos use the profile that is quickest to compile. Only use_release_profile builds in release/.
PROFILE=dev
BIN=$TARGET/debug
export ROOT CACHE BIN
export PATH="$PATH:$HOME/.cargo/bin:$CACHE/bin"

RUST_MINOR=93

# Tests and demos use the assembly of pasta_curves, which x86-64 processors from before 2015 cannot run.
if [ "$(uname -sm)" = "Linux x86_64" ] && ! grep -qw adx /proc/cpuinfo; then
  export RUSTFLAGS="--cfg pasta_curves_noasm"
fi

say() { printf '==> %s\n' "$*" >&2; }
die() { printf 'error: %s\n' "$*" >&2; exit 1; }
have() { command -v "$1" >/dev/null 2>&1; }

# Runs the command that follows a name, and says how long it took.
timed() {
  local start=$SECONDS
  "${@:2}"
  say "$1 took $((SECONDS - start)) s"
}

# Takes a prefix and a script's arguments, and stops unless each argument names a function with that prefix.
require_steps() {
  local name
  for name in "${@:2}"; do
    declare -F "$1$name" >/dev/null || die "$name is not one of: $(compgen -A function "$1" | sed "s/^$1//" | xargs)"
  done
}

# Whether a file exists, and nothing in the paths that follow it is newer.
is_current() {
  local newer
  [ -e "$1" ] && newer=$(find "${@:2}" -newer "$1" -print -quit) && [ -z "$newer" ]
}

# Installs the Debian packages that are missing.
apt_install() {
  have apt-get || { say "no apt-get here; make sure that you have: $*"; return 0; }
  local package missing=() sudo=()
  for package in "$@"; do
    dpkg-query -W -f '${Status}' "$package" 2>/dev/null | grep -q 'ok installed' || missing+=("$package")
  done
  [ ${#missing[@]} -gt 0 ] || return 0
  [ "$(id -u)" = 0 ] || sudo=(sudo)
  say "installing ${missing[*]}"
  # Scripts can run side by side, and apt does not wait for itself.
  mkdir -p "$CACHE"
  local apt=(flock "$CACHE/apt.lock" ${sudo[@]+"${sudo[@]}"} env DEBIAN_FRONTEND=noninteractive apt-get -qq)
  "${apt[@]}" update >&2
  "${apt[@]}" install -y "${missing[@]}" >&2
}

ensure_micromamba() {
  have micromamba || die "this step needs micromamba: https://mamba.readthedocs.io"
}

rust_is_recent() {
  have cargo && [ "$(cargo --version | cut -d. -f2)" -ge $RUST_MINOR ]
}

# Leaves a C compiler and a recent enough cargo on PATH.
ensure_rust() {
  have cc || apt_install build-essential
  rust_is_recent && return 0
  say "installing Rust"
  if have rustup; then
    rustup toolchain install stable && export RUSTUP_TOOLCHAIN=stable
  elif have curl; then
    curl --proto '=https' --tlsv1.2 -sSf https://sh.rustup.rs | sh -s -- -y --no-modify-path || true
    PATH="$HOME/.cargo/bin:$PATH"
  fi
  rust_is_recent || die "Rust 1.$RUST_MINOR or later is needed: https://rustup.rs"
}

# Installs the locked npm packages, unless they are in place.
ensure_node_modules() {
  [ node_modules/.package-lock.json -nt package-lock.json ] || npm ci --no-audit --no-fund >&2
}

# Leaves a cargo on PATH that can build for the given targets: rustup's, or else conda-forge's.
ensure_rust_targets() {
  local toolchain=$CACHE/cross-toolchain
  if [ ! -x "$toolchain/bin/cargo" ]; then
    ensure_rust
    have rustup && rustup target add "$@" >&2 && return 0
    say "rustup cannot add $*; using conda-forge's toolchain"
    ensure_micromamba
    micromamba create -y -q -p "$toolchain" -c conda-forge rust=1.93.1 \
      rust-std-{wasm32-unknown-unknown,aarch64-linux-android,aarch64-apple-ios,aarch64-unknown-linux-gnu}=1.93.1 >&2
  fi
  PATH="$toolchain/bin:$PATH"
}

# Prints the names of the crates that are for users.
published_crates() {
  cargo metadata --no-deps --format-version 1 |
    node -p 'JSON.parse(fs.readFileSync(0)).packages.filter((one) => !one.publish).map((one) => one.name).join(" ")'
}

build_wasm_package() {
  bash scripts/build.sh
}

# Under a test script, whatever is built gets the tests' features, toy ring included, so that nothing is
# compiled twice.
case $(basename "$0") in test*.sh) export OMR_TEST_BUILD=1 ;; esac

# For what is measured or shipped.
use_release_profile() {
  [ -z "${OMR_TEST_BUILD:-}" ] || die "a test's build has the toy rings, and must stay out of $TARGET/release"
  PROFILE=release
  BIN=$TARGET/release
}

# Builds these cargo targets into $BIN. Naming the whole workspace keeps one set of features, and naming
# a test makes it the tests' set.
build_targets() {
  ensure_rust
  cargo build --profile $PROFILE --workspace --locked ${OMR_TEST_BUILD:+--test=operations} "$@"
}

build_binaries() {
  build_targets "${@/#/--bin=}"
}

# Builds the demo chain and the detector, with nothing that a demo does not run. Arguments go to cargo, to
# add a package or a feature.
build_demo_binaries() {
  if [ -n "${OMR_TEST_BUILD:-}" ]; then
    build_binaries demo-chain omr-detector omr-wallet
    return
  fi
  ensure_rust
  say "building; the first time takes about five minutes on two cores"
  cargo build --locked --package demo-chain --package zcash-omr-detector \
    --no-default-features --features demo-chain/fast-curves "$@"
}

# Leaves Node 22 or later on PATH, as React Native needs: the machine's, or else conda-forge's.
ensure_node_22() {
  have node && [ "$(node -p 'parseInt(process.versions.node)')" -ge 22 ] && return 0
  local prefix=$CACHE/node-24.16.0
  if [ ! -x "$prefix/bin/node" ]; then
    say "installing Node 24"
    ensure_micromamba
    micromamba create -y -q -p "$prefix" -c conda-forge nodejs=24.16.0 >&2
  fi
  PATH="$prefix/bin:$PATH"
}

# Exports CHROMIUM, the path of a browser for tests.
ensure_chromium() {
  find_chromium() { command -v chromium || command -v chromium-browser; }
  if [ -z "${CHROMIUM:-}" ]; then
    find_chromium >/dev/null || apt_install chromium
    CHROMIUM=$(find_chromium) || die "the tests need Chromium: put it on PATH, or set CHROMIUM"
  fi
  export CHROMIUM
}

ensure_jsi_host_tools() {
  apt_install g++ make patch pkg-config libjavascriptcoregtk-4.1-dev
}

ensure_python() {
  have python3 || apt_install python3
}

# Leaves ruff and mypy on PATH.
ensure_python_linters() {
  local venv=$CACHE/python-linters-1
  if [ ! -x "$venv/bin/mypy" ]; then
    ensure_python
    python3 -m venv "$venv" 2>/dev/null || { apt_install python3-venv && python3 -m venv "$venv"; }
    "$venv/bin/python" -m pip install --quiet --disable-pip-version-check ruff==0.17.8 mypy==2.5.0 >&2
  fi
  PATH="$venv/bin:$PATH"
}
