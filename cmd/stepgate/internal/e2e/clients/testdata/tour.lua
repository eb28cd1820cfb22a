-- Starts each configuration as a user does, through :DapContinue's menu. Line 2 of each file doubles n, which is 21.
vim.opt.runtimepath:append(vim.env.NVIM_DAP)
vim.cmd("filetype on")
local dap = require("dap")
dofile("stepgate.lua")

local complaints = {}
vim.notify = function(message, level)
  if (level or 0) >= vim.log.levels.WARN then
    table.insert(complaints, message)
  end
end

local function await(what, holds)
  assert(vim.wait(50000, holds, 10), "gave up waiting until " .. what .. ". " .. table.concat(complaints, "; "))
end

local function start(name, file, answer)
  vim.cmd.edit(file)
  dap.clear_breakpoints()
  vim.api.nvim_win_set_cursor(0, { 2, 0 })
  dap.set_breakpoint()
  vim.api.nvim_win_set_cursor(0, { 1, 0 })
  vim.fn.input = function()
    return answer
  end
  vim.ui.select = function(items, _, choose)
    choose(vim.iter(items):find(function(item)
      return item.name == name or item.pid == tonumber(vim.env.SERVER_PID)
    end))
  end
  dap.continue()
end

local function want_pause(file, line)
  await(("the cursor is at the pause in %s:%d"):format(file, line), function()
    local session = dap.session()
    local frame = session and session.stopped_thread_id and session.current_frame
    return frame and frame.line == line and frame.scopes ~= nil and vim.fn.expand("%:t") == file and vim.fn.line(".") == line
  end)
end

local function want_value(expression, wanted)
  local got
  dap.session():evaluate(expression, function(problem, response)
    got = problem and tostring(problem) or response.result
  end)
  await(expression .. " is evaluated", function()
    return got ~= nil
  end)
  assert(got == wanted, ("%s is %s, want %s"):format(expression, got, wanted))
end

local function step(file)
  want_pause(file, 2)
  want_value("n", "21")
  dap.step_over()
  want_pause(file, 3)
  want_value("twice", "42")
end

local function finish(name, how)
  how()
  await("the session has ended", function()
    return next(dap.sessions()) == nil
  end)
  assert(#complaints == 0, name .. ": " .. table.concat(complaints, "; "))
  io.stderr:write("passed: " .. name .. "\n")
end

local function leave()
  dap.disconnect({ terminateDebuggee = false })
end

for _, case in ipairs({
  { "stepgate: run this file", "main.js", dap.continue },
  { "stepgate: npm start", "main.js", dap.terminate },
  { "from js-debug", "main.js", dap.continue },
  { "stepgate: attach to a process", "server.js", leave },
  { "stepgate: open a page", "page.js", dap.terminate, vim.env.PAGE },
}) do
  start(case[1], case[2], case[4])
  step(case[2])
  finish(case[1], case[3])
end

for _, name in ipairs({ "stepgate: record this file", "stepgate: open a recording" }) do
  start(name, "main.js", "run.recording")
  -- A recording opens at its first statement.
  want_pause("main.js", 5)
  dap.continue()
  step("main.js")
  dap.step_back()
  want_pause("main.js", 2)
  finish(name, dap.terminate)
end

start("stepgate: join the agent's session", "main.js")
step("main.js")
finish("stepgate: join the agent's session", leave)

vim.g.stepgate_dap_port = vim.env.DAP_PORT
start("stepgate: join over TCP", "main.js")
want_pause("main.js", 3)
finish("stepgate: join over TCP", leave)
