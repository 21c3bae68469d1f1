-- The script's entry point. After a first write, a full Redis accepts the rest, and only new jobs
-- should be rejected.
if ARGV[1] ~= 'submit' then call('DEL', 'nothing') end
local args = cjson.decode(ARGV[2])
local reply = actions[ARGV[1]](args) or false
admit_tasks(args)
return {messages, reply}
