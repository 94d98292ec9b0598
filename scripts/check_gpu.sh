#!/usr/bin/env bash
# Runs the op suite and the debugger's GPU cases on a real GPU. The argument is the pytest to use,
# and JOBS says how many tests run at once.
set -euo pipefail
pytest=${1:-pytest}
failed=0

"$pytest" tests/ops --gpu || failed=1

# A device-side assert stops the GPU for the rest of a process, so each test has its own.
tests=$("$pytest" tests/gpu --gpu --collect-only --quiet | grep ::)
xargs --delimiter '\n' --max-procs "${JOBS:-4}" --replace "$pytest" {} --gpu --quiet <<<"$tests" || failed=1
exit $failed
