#!/usr/bin/env bash
# Annotates the findings, and writes the job summary, the SARIF file and the outputs.
set -euo pipefail

# GitHub drops a summary of more than 1 MiB.
readonly SUMMARY_PART_BYTES=500000

# Prints the revision that an input stands for, having fetched it if the checkout lacks it.
revision() {
  local name=$1 depth=()
  [[ $name == base ]] && name=${BASE_SHA:-}
  [[ -z $name ]] && return
  if ! git rev-parse --quiet --verify --end-of-options "$name^{commit}" >/dev/null; then
    [[ $(git rev-parse --is-shallow-repository) == true ]] && depth=(--depth=1)
    # If this fails, lineup-lint says what to do about the missing revision.
    git fetch --quiet --no-tags ${depth[@]+"${depth[@]}"} --end-of-options origin "${name#origin/}" 2>/dev/null &&
      name=$(git rev-parse FETCH_HEAD)
  fi
  printf '%s' "$name"
}

summarise() {
  LC_ALL=C awk -v limit="$SUMMARY_PART_BYTES" '
    (size += length($0) + 1) <= limit { print }
    END { if (size > limit) print "\nThe rest does not fit in a job summary."; print "" }
  ' >>"$GITHUB_STEP_SUMMARY"
}

config=()
[[ -n $INPUT_CONFIG ]] && config=("--config=$INPUT_CONFIG")
arguments=(--isolated "--fail-on=$INPUT_FAIL_ON" ${config[@]+"${config[@]}"})
config_from=$(revision "$INPUT_CONFIG_FROM")
[[ -n $config_from ]] && arguments+=("--config-from=$config_from")
new_since=$(revision "$INPUT_NEW_SINCE")
[[ -n $new_since ]] && arguments+=("--new-since=$new_since")
arguments+=(--)
while IFS= read -r path; do
  path=${path%$'\r'}
  [[ -n $path ]] && arguments+=("$path")
done <<<"$INPUT_PATHS"

# Findings are no failure of this function: their status is kept for the end.
status=0
check() {
  "$LINEUP_LINT" check "$@" "${arguments[@]}" || status=$?
  ((status < 2)) || exit "$status"
}

check --format=github
check --format=markdown --show-notes | summarise
if [[ -n $INPUT_SARIF_FILE ]]; then
  mkdir -p -- "$(dirname -- "$INPUT_SARIF_FILE")"
  check --format=sarif >"$INPUT_SARIF_FILE"
fi
totals=$(check --format=json | tail -n 1)
for count in errors warnings notes; do
  [[ $totals =~ \"$count\":([0-9]+) ]] && echo "$count=${BASH_REMATCH[1]}" >>"$GITHUB_OUTPUT"
done

base=$(revision base)
if [[ -n $base ]]; then
  "$LINEUP_LINT" diff --format=markdown ${config[@]+"${config[@]}"} -- "$base" | summarise
fi
exit "$status"
