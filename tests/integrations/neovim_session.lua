-- Types a mistake, waits for its diagnostic, takes the quick fix and saves.
local function wait_for(condition)
  assert(vim.wait(30000, condition), 'timed out')
end

local command = vim.list_extend(vim.deepcopy(vim.lsp.config['lineup-lint'].cmd), { '--managed-dir', arg[2] })
vim.lsp.config('lineup-lint', { cmd = command })
vim.cmd('filetype on')
vim.cmd.edit(arg[1])
wait_for(function() return #vim.lsp.get_clients({ bufnr = 0 }) == 1 end)

vim.api.nvim_buf_set_lines(0, 4, 4, true, { 'model: sonet' })
wait_for(function() return #vim.diagnostic.get(0) == 1 end)
local diagnostic = vim.diagnostic.get(0)[1]
print(('%s at %d:%d'):format(diagnostic.code, diagnostic.lnum, diagnostic.col))

vim.api.nvim_win_set_cursor(0, { 5, 8 })
vim.lsp.buf.code_action({ apply = true, filter = function(action) return action.isPreferred end })
wait_for(function() return #vim.diagnostic.get(0) == 0 end)
vim.cmd.write()
