-- stepgate for nvim-dap. `stepgate setup neovim` puts this file in
-- after/plugin/ of your Neovim configuration.
local found, dap = pcall(require, "dap")
if not found then
  return
end

local command = "stepgate"

-- A launch waits for the program or the browser, which can take longer than
-- the 4 seconds after which nvim-dap warns.
local options = { initialize_timeout_sec = 30 }

-- Over stdio: one stepgate for each session.
dap.adapters.stepgate = { type = "executable", command = command, args = { "dap" }, options = options }

local function with_token(configuration, done)
  done(vim.tbl_extend("keep", configuration, { token = vim.env.STEPGATE_TOKEN }))
end

-- Over TCP, to the `stepgate --dap-port N` that vim.g.stepgate_dap_port names.
dap.adapters["stepgate-tcp"] = function(connect)
  local port = tonumber(vim.g.stepgate_dap_port or vim.fn.input("stepgate's DAP port: "))
  if port then
    connect({ type = "server", host = "127.0.0.1", port = port, options = options, enrich_config = with_token })
  end
end

-- A launch.json written for vscode-js-debug runs on stepgate, unless that adapter is set up too.
local types = { "stepgate", "stepgate-tcp" }
for _, alias in ipairs({ "node", "pwa-node", "bun", "deno", "chrome", "pwa-chrome", "msedge", "pwa-msedge" }) do
  if not dap.adapters[alias] then
    dap.adapters[alias] = dap.adapters.stepgate
    table.insert(types, alias)
  end
end

-- Each process, worker and page is a thread that pauses on its own, and
-- nvim-dap would resume all but the first.
for _, name in ipairs(types) do
  dap.defaults[name].auto_continue_if_many_stopped = false
end

local function pick_process()
  local output = vim.fn.system({ command, "processes", "--json" })
  local processes = vim.v.shell_error == 0 and vim.json.decode(output).processes or {}
  if #processes == 0 then
    vim.notify("stepgate found no Node process of yours: " .. output, vim.log.levels.WARN)
    return dap.ABORT
  end
  return coroutine.create(function(caller)
    vim.ui.select(processes, {
      prompt = "Attach to",
      format_item = function(process)
        return process.pid .. "  " .. process.command
      end,
    }, vim.schedule_wrap(function(process)
      coroutine.resume(caller, process and process.pid or dap.ABORT)
    end))
  end)
end

local function ask(prompt, default)
  return function()
    local answer = vim.fn.input(prompt, default)
    return answer ~= "" and answer or dap.ABORT
  end
end

local configurations = {
  { name = "stepgate: run this file", request = "launch", program = "${file}" },
  { name = "stepgate: npm start", request = "launch", runtimeExecutable = "npm", runtimeArgs = { "start" } },
  { name = "stepgate: attach to a process", request = "attach", processId = pick_process },
  { name = "stepgate: open a page", request = "launch", url = ask("URL: ", "http://localhost:5173") },
  { name = "stepgate: join the agent's session", request = "attach", session = true },
  { name = "stepgate: join over TCP", type = "stepgate-tcp", request = "attach", session = true },
  -- In these two, dap.step_back() and dap.reverse_continue() work too.
  { name = "stepgate: record this file", request = "launch", program = "${file}", record = true },
  { name = "stepgate: open a recording", request = "attach", recording = ask("Recording: ", "") },
}

for _, filetype in ipairs({ "javascript", "typescript", "javascriptreact", "typescriptreact", "vue", "svelte" }) do
  dap.configurations[filetype] = dap.configurations[filetype] or {}
  for _, configuration in ipairs(configurations) do
    local defaults = { type = "stepgate", cwd = "${workspaceFolder}" }
    table.insert(dap.configurations[filetype], vim.tbl_extend("keep", configuration, defaults))
  end
end
