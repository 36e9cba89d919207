-- For init.lua, in Neovim 0.11 or later.
vim.lsp.config('lineup-lint', {
  cmd = { 'lineup-lint', 'server' },
  filetypes = { 'markdown', 'json', 'toml', 'yaml' },
  -- Not `.claude`: the home folder has one, and would become the root of any loose file.
  root_markers = { '.git', 'lineup-lint.toml', '.claude-plugin' },
})
vim.lsp.enable('lineup-lint')
