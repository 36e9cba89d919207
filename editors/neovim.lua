-- For init.lua, in Neovim 0.11 or later.
vim.lsp.config('lineup-lint', {
  cmd = { 'lineup-lint', 'server' },
  filetypes = { 'markdown', 'json', 'toml', 'yaml' },
  root_markers = { '.git', 'lineup-lint.toml', '.claude-plugin', '.claude' },
})
vim.lsp.enable('lineup-lint')
