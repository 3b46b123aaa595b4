-- For Neovim 0.11 or later. Starts the language server of the psc-lang that the project has installed.
vim.filetype.add({ extension = { psc = "psc" } })

vim.api.nvim_create_autocmd("FileType", {
  pattern = "psc",
  callback = function()
    vim.bo.commentstring = "// %s"
  end,
})

vim.api.nvim_create_autocmd("Syntax", {
  pattern = "psc",
  callback = function()
    vim.cmd([[
      syntax keyword Keyword import from type message protocol subprotocol service initial state among final property
      syntax keyword Keyword then after when otherwise and count any in to picks decides one some call each with within into
      syntax keyword Keyword or implies not always eventually possibly knows once sent got
      syntax keyword Type string bool float bytes json int
      syntax match Keyword /\%(\%(^\|[;{})]\)\s*\)\@<=stream\ze\s\+message\s\+\%(to\>\)\@!\S/
      syntax match Keyword /\%(\%(^\|[;{}]\|\<initial\)\s*\)\@<=\<endless\ze\s\+state\s\+\%(to\>\)\@!\S/
      syntax match Keyword /\%(\%(^\|[(,]\|\<service\)\s*\)\@<=\<late\ze\s\+\k\+\s*\%([,)[]\|$\)/
      syntax match Keyword /\%(\<\%(to\|picks\)\s\+\)\@<=new\ze\s\+\%(\%(and\|then\|into\)\>\)\@!\k/
      syntax match Keyword /\%(\%(^\|[;{}]\)\s*\)\@<=interrupt\ze\s\+\%(\%(picks\|decides\|into\|\k\+\s\+to\%(\s\+to\>\)\@!\)\>\)\@!\k/
      syntax match Keyword /\%(\<when\s\+\)\@<=failed\ze\s*(/
      syntax match Keyword /\%()\s*with\s\+\)\@<=notices\>/
      syntax match Type /\%([:=|]\s*(\=\)\@<=\<\%(timestamp\|null\)\>\%(\s\+\w\+\s\+to\>\)\@!\|\<null\ze\s*|/
      syntax match Number /\<\d\+\(\.\d\+\)\=\(ms\|[smhd]\)\=\>/
      syntax region String start=/"/ skip=/\\./ end=/"/ oneline
      syntax match Comment "//.*"
      syntax region Comment start="/\*" end="\*/"
    ]])
  end,
})

vim.lsp.config("psc", {
  filetypes = { "psc" },
  root_markers = { "psc.yaml", "package.json", ".git" },
  cmd = function(dispatchers, config)
    return vim.lsp.rpc.start({ "npx", "--no", "psc", "lsp" }, dispatchers, { cwd = config and config.root_dir })
  end,
  -- Notices are shown as inlay hints, which Neovim hides by default.
  on_attach = function(_, buffer)
    vim.lsp.inlay_hint.enable(true, { bufnr = buffer })
  end,
})
vim.lsp.enable("psc")
