" Save as ~/.vim/compiler/lineup-lint.vim, then run `:compiler lineup-lint` and `:make`.
if exists('current_compiler')
  finish
endif
let current_compiler = 'lineup-lint'

CompilerSet makeprg=lineup-lint\ check\ --format\ concise\ --show-notes
CompilerSet errorformat=%f:%l:%c:\ %trror%m,%f:%l:%c:\ %tarning%m,%f:%l:%c:\ %tote%m,%-G%.%#
