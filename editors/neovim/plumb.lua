vim.filetype.add({ extension = { rules = "plumb" } })

vim.api.nvim_create_autocmd("FileType", {
  pattern = "plumb",
  callback = function()
    vim.bo.commentstring = "// %s"
    vim.bo.expandtab = true
    vim.bo.shiftwidth = 2
    vim.bo.syntax = "rust"
    vim.lsp.start({ name = "plumb", cmd = { "plumb", "lsp" } })
  end,
})
