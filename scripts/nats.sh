#!/usr/bin/env bash
# Prints the path of a nats-server for the tests, which it builds once. Debian's is too old for the client.
# shellcheck source=scripts/lib.sh
source "$(dirname "$0")/lib.sh"

version=2.15.3
prefix=$CACHE/nats-$version
install() { GOBIN=$prefix CGO_ENABLED=0 "$1" install "github.com/nats-io/nats-server/v2@v$version" >&2; }

if [ ! -x "$prefix/nats-server" ]; then
  say "building nats-server $version"
  if ! { have go && install go; }; then
    ensure_micromamba
    micromamba create -y -q -p "$CACHE/go" -c conda-forge go-nocgo >&2
    install "$CACHE/go/bin/go"
  fi
fi
echo "$prefix/nats-server"
