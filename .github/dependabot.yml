version: 2
updates:
  - package-ecosystem: cargo
    directory: /
    schedule: { interval: weekly }
    cooldown: { default-days: 7 }
    groups:
      crates: { patterns: ["*"], update-types: [minor, patch] }
  - package-ecosystem: npm
    directory: /editors/vscode
    schedule: { interval: monthly }
    cooldown: { default-days: 7 }
    groups:
      extension: { patterns: ["*"] }
  - package-ecosystem: github-actions
    directory: /
    schedule: { interval: monthly }
    cooldown: { default-days: 7 }
    groups:
      actions: { patterns: ["*"] }
