#!/bin/sh
# Checks the file that Claude has just written. Exit status 2 gives the findings to the model.
if command -v lineup-lint >/dev/null 2>&1; then
  exec lineup-lint check --from-hook
fi

# Without the program, the person is told once a file was written that it would have checked. Nothing is blocked.
IFS= read -r input
path=${input#*\"file_path\"}
path=${path#*\"}
case ${path%%\"*} in
*.claude* | *agents* | *commands* | *SKILL.md | *hooks.json | *.mcp.json)
  echo '{"systemMessage": "lineup-lint is not on the PATH, so this file was not checked. Install it, or disable its plugin."}'
  ;;
esac
