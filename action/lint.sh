#!/usr/bin/env bash
# Annotates the findings, and writes the job summary, the SARIF file and the outputs.
set -euo pipefail

# GitHub drops a summary of more than 1 MiB, and this one has up to three parts.
readonly SUMMARY_PART_BYTES=330000

# In a container the workspace belongs to another user, so git refuses it. Checkout's own exception is in a
# temporary home folder that is gone by now. This one lasts for this script, and includes the user's configuration.
trust_workspace() {
  local config
  config=$(mktemp "${RUNNER_TEMP:-/tmp}/lineup-lint-git.XXXXXX")
  for file in "${GIT_CONFIG_GLOBAL:-${HOME:-}/.gitconfig}" "${XDG_CONFIG_HOME:-${HOME:-}/.config}/git/config"; do
    git config --file "$config" --add include.path "$file"
  done
  local folder=$PWD
  while [[ $folder == "${GITHUB_WORKSPACE:-$PWD}"* ]]; do
    git config --file "$config" --add safe.directory "$folder"
    [[ $folder == */* && $folder != / ]] || break
    folder=$(dirname "$folder")
  done
  export GIT_CONFIG_GLOBAL=$config
}

# The commit itself is read, since a shallow clone reports no parents.
parents() {
  git cat-file commit "$1" 2>/dev/null | sed -n '/^$/q; s/^parent //p'
}

# Whether a commit is the pull request's head, a merge of it, or built on it.
holds_head() {
  [[ $(parents "$1") == *"$HEAD_SHA"* ]] || git merge-base --is-ancestor "$HEAD_SHA" "$1" 2>/dev/null
}

# A pull request is checked out as a merge into the base branch as it is now, which the event's base can lag behind.
base() {
  local parents
  read -ra parents <<<"$(parents HEAD | tr '\n' ' ')"
  if ((${#parents[@]} == 2)) && [[ -n ${BASE_SHA:-} && ${parents[1]} == "${HEAD_SHA:-${parents[1]}}" ]]; then
    printf '%s' "${parents[0]}"
  else
    printf '%s' "${BASE_SHA:-}"
  fi
}

# Prints the revision that an input stands for, having fetched it if the checkout lacks it.
revision() {
  local name=$1 depth=()
  [[ $name == base ]] && name=$(base)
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

case ${INPUT_FAIL_ON_ESCALATION:-false} in
true) gate=(--fail-on-escalation) ;;
false | "") gate=() ;;
*)
  echo "::error::fail-on-escalation must be true or false"
  exit 2
  ;;
esac
case ${INPUT_FAIL_ON_RISK:-} in
high | low) gate+=("--fail-on=$INPUT_FAIL_ON_RISK") ;;
"") ;;
*)
  echo "::error::fail-on-risk must be high or low"
  exit 2
  ;;
esac
cd -- "${INPUT_WORKING_DIRECTORY:-.}"
trust_workspace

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
# The policy comes from the same revision as for the findings, so that a pull request cannot waive its own risks.
audit() {
  "$LINEUP_LINT" audit --isolated "$@" ${config[@]+"${config[@]}"} ${config_from:+"--config-from=$config_from"}
}
if [[ ${INPUT_AUDIT:-false} == true || -n ${INPUT_AUDIT_FAIL_ON:-} ]]; then
  audit --format=markdown | summarise
fi
has_risk=0
if [[ -n ${INPUT_AUDIT_FAIL_ON:-} ]]; then
  audit --format=github "--fail-on=$INPUT_AUDIT_FAIL_ON" || has_risk=$?
  ((has_risk < 2)) || exit "$has_risk"
fi
if [[ -n $INPUT_SARIF_FILE ]]; then
  mkdir -p -- "$(dirname -- "$INPUT_SARIF_FILE")"
  check --format=sarif >"$INPUT_SARIF_FILE"
fi
totals=$(check --format=json | tail -n 1)
for count in errors warnings notes; do
  [[ $totals =~ \"$count\":([0-9]+) ]] && echo "$count=${BASH_REMATCH[1]}" >>"$GITHUB_OUTPUT"
done

((has_risk == 0)) || status=$has_risk

base=$(revision base)
if [[ -z $base ]]; then
  ((${#gate[@]} == 0)) || echo "::notice::This event has no base to compare with, so the gate checked nothing."
  exit "$status"
fi
[[ -n ${INPUT_ACCEPTED:-} ]] && config+=("--accepted=$INPUT_ACCEPTED")

# On pull_request_target the checkout is the base. The pull request is then read into an index of its own, so that none
# of its files is written or run.
if [[ -n ${HEAD_SHA:-} ]] && ! holds_head HEAD; then
  proposed=$(revision "refs/pull/${PULL_REQUEST:-0}/merge")
  if holds_head "$proposed"; then
    base=$(revision "$(parents "$proposed" | head -n 1)")
  else
    proposed=$(revision "$HEAD_SHA")
  fi
  GIT_INDEX_FILE=$(mktemp -u "${RUNNER_TEMP:-/tmp}/lineup-lint-index.XXXXXX")
  export GIT_INDEX_FILE
  if ! git read-tree --end-of-options "$proposed" 2>/dev/null; then
    echo "::error::The checkout does not hold this pull request, and its head could not be fetched, so nothing was compared."
    exit 2
  fi
  echo "::warning::The checkout does not hold this pull request. Its privileges are compared, but the findings are the base's."
  config+=(--staged)
fi
compare() {
  "$LINEUP_LINT" diff "$@" ${config[@]+"${config[@]}"} -- "$base"
}
compare --format=markdown | summarise
escalations=$(compare --format=json | sed -n 's/^  "escalations": \([0-9]*\),$/\1/p')
echo "escalations=$escalations" >>"$GITHUB_OUTPUT"
compare --format=github ${gate[@]+"${gate[@]}"} || status=$?
exit "$status"
