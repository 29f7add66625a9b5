#!/usr/bin/env bash
# Runs the lattice estimator on the sets in estimate/parameters.json, or on the named ones, and
# prints the table of docs/security.md. Fails if a set is under 128 bits.
caller=$PWD
# shellcheck source=scripts/lib.sh
source "$(dirname "$0")/lib.sh"

[ -n "${1:-}" ] || die "usage: scripts/estimate.sh PATH [SET...]
PATH is your own copy of https://github.com/malb/lattice-estimator"
estimator=$(cd "$caller" && CDPATH='' cd -- "$1" 2>/dev/null && pwd) || die "$1 is not a folder"
[ -f "$estimator/estimator/lwe.py" ] ||
  die "$1 is not a checkout of malb/lattice-estimator: it has no estimator/lwe.py"
shift

requirements=scripts/estimate/requirements.txt
venv=$CACHE/estimate-venv
# The copy is made last, so an install that was cut off is done again.
if ! cmp -s "$requirements" "$venv/requirements.txt" || [ ! -x "$venv/bin/python" ]; then
  python=${PYTHON:-python3}
  "$python" -c 'import sys; sys.exit(not (3, 11) <= sys.version_info < (3, 15))' 2>/dev/null ||
    die "Python 3.11 to 3.14 is needed: put it on PATH as python3, or set PYTHON"
  say "installing parts of SageMath in $venv"
  "$python" -m venv --clear "$venv" >&2 || die "Python cannot make a venv: install python3-venv"
  "$venv/bin/python" -m pip install --quiet --disable-pip-version-check --only-binary :all: \
    --requirement "$requirements" >&2
  cp "$requirements" "$venv/requirements.txt"
fi

commit="an unknown commit"
if [ -e "$estimator/.git" ]; then
  commit=$(git -C "$estimator" describe --always --dirty --abbrev=7 --exclude '*') || commit="an unknown commit"
fi
say "lattice-estimator at $commit"
# -B leaves no bytecode in the estimator's folder.
PYTHONPATH=$estimator exec "$venv/bin/python" -B scripts/estimate/main.py "$@"
