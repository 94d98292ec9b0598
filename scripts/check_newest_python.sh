#!/usr/bin/env bash
# Runs the rewriter's tests on conda-forge's newest Python, since syntax trees and bytecode change with each version.
set -euo pipefail
cd "$(dirname "$0")/.."

prefix=$(mktemp -d)
trap 'rm -rf "$prefix"' EXIT

micromamba create --yes --quiet --prefix "$prefix/env" --channel conda-forge python pip
python="$prefix/env/bin/python"
"$python" --version
"$python" -m pip install --quiet --root-user-action=ignore --only-binary=numpy numpy cloudpickle ipython pytest
"$python" -m pytest -p no:cacheprovider tests/capture/test_rewriter.py tests/capture/test_python_tools.py
