#!/usr/bin/env bash
# Gets the binary that matches the action's own checkout: from its release if it has one, or else from a build.
set -euo pipefail

folder=$(mktemp -d "$RUNNER_TEMP/lineup-lint.XXXXXX")
name=lineup-lint
[[ $RUNNER_OS == Windows ]] && name=lineup-lint.exe
archive=lineup-lint-$RUNNER_OS-$RUNNER_ARCH.tar.gz
release=$GITHUB_SERVER_URL/${ACTION_REPOSITORY:-}/releases/download/${ACTION_REF:-}

download() {
  curl --fail --silent --location --retry 2 --output "$folder/$1" "$release/$1"
}

checksum() {
  if command -v sha256sum >/dev/null; then sha256sum; else shasum -a 256; fi | cut -d ' ' -f 1
}

if [[ ${ACTION_REF:-} =~ ^v[0-9]+\.[0-9]+\.[0-9]+$ ]] && download "$archive" && download "$archive.sha256"; then
  if [[ $(checksum <"$folder/$archive") != "$(cut -d ' ' -f 1 <"$folder/$archive.sha256")" ]]; then
    echo "::error::$archive does not match its checksum"
    exit 2
  fi
  (cd "$folder" && tar -xzf "$archive" "$name")
  binary=$folder/$name
else
  echo "This ref has no release binary, so lineup-lint is built from the action's checkout."
  # From that folder, so that the cargo configuration of the repository under test plays no part.
  (cd "$GITHUB_ACTION_PATH" && cargo install --quiet --locked --path . --root "$folder")
  binary=$folder/bin/$name
fi
echo "binary=$binary" >>"$GITHUB_OUTPUT"
