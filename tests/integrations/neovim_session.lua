-- Types a mistake, reads its rule's page, takes the quick fix and saves. Then follows a name to its agent.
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
local agent = vim.api.nvim_get_current_buf()
vim.lsp.buf.code_action({ apply = true, filter = function(action) return action.title:find('^Explain') end })
wait_for(function() return vim.api.nvim_get_current_buf() ~= agent end)
print('page: ' .. vim.fn.getline(1))

vim.api.nvim_set_current_buf(agent)
vim.api.nvim_win_set_cursor(0, { 5, 8 })
vim.lsp.buf.code_action({ apply = true, filter = function(action) return action.isPreferred end })
wait_for(function() return #vim.diagnostic.get(0) == 0 end)
vim.cmd.write()

vim.cmd.edit('.claude/settings.json')
wait_for(function() return #vim.lsp.get_clients({ bufnr = 0 }) == 1 end)
vim.api.nvim_buf_set_lines(0, 0, -1, true, { '{"permissions": {"deny": ["Agent(reviewer)"]}}' })
vim.api.nvim_win_set_cursor(0, { 1, 27 })
local answers = vim.lsp.buf_request_sync(0, 'textDocument/completion', vim.lsp.util.make_position_params(0, 'utf-16'), 30000)
print('offered: ' .. table.concat(vim.tbl_map(function(item) return item.label end, select(2, next(answers)).result), ' '))

vim.api.nvim_win_set_cursor(0, { 1, 35 })
vim.lsp.buf.definition()
wait_for(function() return vim.api.nvim_get_current_buf() == agent end)
print('definition: ' .. vim.api.nvim_get_current_line())
