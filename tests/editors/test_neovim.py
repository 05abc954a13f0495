import json
import os
import re
import sys
from pathlib import Path

import pytest

NVIM = os.environ.get("NVIM_PROGRAM")
DOCS = Path(__file__).parents[2] / "docs/editors.md"
SCRIPT = """
vim.cmd.edit("tickets/app/02-store.md")
local function await(condition) assert(vim.wait(60000, condition, 20)) end
await(function() return #vim.lsp.inlay_hint.get({ bufnr = 0 }) == 2 end)
vim.api.nvim_buf_set_lines(0, 3, 4, true, { "blocked_by: [é🙂, 01-parse]" })
await(function() return #vim.diagnostic.get(0) == 1 end)
local problem = vim.diagnostic.get(0)[1]
vim.api.nvim_buf_set_lines(0, 3, 4, true, { "blocked_by: [01-parse]" })
vim.api.nvim_win_set_cursor(0, { 4, 15 })
vim.lsp.buf.rename("05-read")
await(function() return vim.uv.fs_stat("tickets/app/05-read.md") ~= nil end)
vim.cmd("silent wall")
vim.lsp.buf.definition()
await(function() return vim.fn.expand("%:t") == "05-read.md" end)
io.write(vim.json.encode({ problem.lnum, problem.col, problem.end_col, problem.code }))
vim.cmd("qall!")
"""


@pytest.mark.skipif(not NVIM, reason="NVIM_PROGRAM names no Neovim")
def test_the_documented_lines_work_in_neovim(repo, tmp_path):
    repo.spec({"01-parse": [], "02-store": ["01-parse"]})
    (tmp_path / "init.lua").write_text(re.search(r"(?s)```lua\n(.*?)```", DOCS.read_text())[1])
    (tmp_path / "script.lua").write_text(SCRIPT)
    path = f"{Path(sys.executable).parent}:{os.environ['PATH']}"
    options = ["--headless", "-u", tmp_path / "init.lua", "-l", tmp_path / "script.lua"]
    done = repo.run([NVIM, *options], env={"PATH": path})
    assert done.code == 0, done
    assert json.loads(done.out) == [3, 13, 19, "unresolved-blocker"]
    assert repo.json("show", "02")["blocked_by"] == ["app/05-read"]
