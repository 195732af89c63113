#!/bin/sh
# Installs the real hosts into FOLDER at the versions that ctxguard is tested with, and runs their tests.
#
#   tests/always_on/real/run.sh [--install-only] FOLDER [HOST...]
#
# Installing needs micromamba and the network. The tests need neither a login nor a network: each host
# talks to a scripted model on loopback, with a scratch home folder.
set -eu

install_only=
if [ "${1-}" = --install-only ]; then install_only=1; shift; fi
[ $# -gt 0 ] || { sed -n '2,4s/^# \{0,1\}//p' "$0" >&2; exit 2; }
mkdir -p "$1"
folder=$(cd "$1" && pwd)
shift
[ $# -gt 0 ] || set -- claude-code codex gemini copilot opencode openclaw

package_of() {
    case $1 in
        claude-code) echo @anthropic-ai/claude-code@2.1.358 ;;
        codex) echo @openai/codex@0.177.4 ;;
        gemini) echo @google/gemini-cli@0.72.0 ;;
        copilot) echo @github/copilot@1.0.102 ;;
        opencode) echo opencode-ai@1.19.5 ;;
        openclaw) echo --ignore-scripts openclaw@2026.9.6 ;;
        *) echo "There is no host named $1." >&2; exit 2 ;;
    esac
}

[ -x "$folder/node/bin/node" ] || micromamba create -qy -p "$folder/node" -c conda-forge 'nodejs>=24.16,<25'
PATH=$folder/node/bin:$PATH
tests=
for host in "$@"; do
    package=$(package_of "$host")
    if [ "$(cat "$folder/$host/installed" 2>/dev/null)" != "$package" ]; then
        # shellcheck disable=SC2086
        npm install --prefix "$folder/$host" --no-audit --no-fund $package
        echo "$package" >"$folder/$host/installed"
    fi
    PATH=$folder/$host/node_modules/.bin:$PATH
    tests="${tests:+$tests or }$(echo "$host" | tr - _)"
done
[ -z "$install_only" ] || exit 0

cd "$(dirname "$0")/../../.."
export CTXGUARD_TEST_REAL_HOSTS=1
set -- python -m pytest tests/always_on/real -k "$tests"
# Where the system allows it, nothing but loopback can be reached.
if unshare -rn ip link set lo up 2>/dev/null; then
    exec unshare -rn sh -c 'ip link set lo up && exec "$@"' sh "$@"
fi
exec "$@"
