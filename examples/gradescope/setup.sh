#!/usr/bin/env bash
# Gradescope runs this once, when it builds the image. The image's own python3 is 3.10, which symbayes does not
# run on and Gradescope relies on, so a newer one is installed beside it.
set -euo pipefail
source_folder="$(dirname "$(realpath "$0")")"

apt-get update
apt-get install --yes python3.11 python3.11-venv
python3.11 -m venv "$source_folder/venv"
"$source_folder/venv/bin/pip" install "$source_folder"/symbayes-*.whl
