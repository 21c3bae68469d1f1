-- Job records and the result cache. jobs.py joins this directory's Lua files into one atomic
-- script. ARGV is an action, its JSON arguments, a payload, and the prefix of every key.
--
--   job:ID        hash   the record
--   jobs:S:D      zset   jobs of status S on dataset D, by creation time. An empty S or D means any.
--   active        zset   unfinished jobs, by creation time
--   finished      zset   finished jobs, by last use; `result_bytes` is their size and the outputs'
--   outputs:ID    hash   name -> an intermediate output of an unfinished job: JSON, blob and size

local RECORD_BYTES = 1024
local clock = redis.call('TIME')
local now = clock[1] .. string.format('.%06d', clock[2])
local actions = {}
-- Defined in scheduler.lua.
local enqueue_root_task, delete_tasks, get_lease

local function call(command, key, ...) return redis.call(command, ARGV[4] .. key, ...) end

local function read_json_hash(key)
  local values, pairs_list = {}, call('HGETALL', key)
  for i = 1, #pairs_list, 2 do values[pairs_list[i]] = cjson.decode(pairs_list[i + 1]) end
  return values
end

local function list_index_keys(id)
  local status, dataset = unpack(call('HMGET', 'job:' .. id, 'status', 'dataset'))
  if not status then return {} end
  return {'jobs::', 'jobs::' .. dataset, 'jobs:' .. status .. ':', 'jobs:' .. status .. ':' .. dataset}
end

local function remove_from_indexes(id)
  for _, key in ipairs(list_index_keys(id)) do call('ZREM', key, id) end
end

local function set_status(id, status)
  remove_from_indexes(id)
  call('HSET', 'job:' .. id, 'status', status)
  local created_at = call('HGET', 'job:' .. id, 'created_at')
  for _, key in ipairs(list_index_keys(id)) do call('ZADD', key, created_at, id) end
end

local function raise_progress(id, fraction)
  call('HSET', 'job:' .. id, 'progress', math.max(fraction, call('HGET', 'job:' .. id, 'progress') or 0))
end

local function delete_intermediate_state(id)
  if call('ZREM', 'active', id) == 0 then return end
  for _, output in pairs(read_json_hash('outputs:' .. id)) do
    redis.call('UNLINK', output.blob)
    call('DECRBY', 'result_bytes', output.bytes)
  end
  call('DEL', 'outputs:' .. id)
  delete_tasks(id)
end

local function delete_job(id)
  local patterns, bytes = unpack(call('HMGET', 'job:' .. id, 'patterns', 'bytes'))
  delete_intermediate_state(id)
  for blob in (patterns or ''):gmatch('%S+') do redis.call('UNLINK', blob) end
  if bytes then call('DECRBY', 'result_bytes', bytes) end
  call('ZREM', 'finished', id)
  remove_from_indexes(id)
  return call('DEL', 'job:' .. id)
end

local function finish_job(id, status, field, value, bytes)
  local key = 'job:' .. id
  bytes = bytes + #value + call('HSTRLEN', key, 'spec') + RECORD_BYTES
  delete_intermediate_state(id)
  set_status(id, status)
  call('HSET', key, 'finished_at', now, field, value, 'bytes', bytes)
  call('ZADD', 'finished', now, id)
  call('INCRBY', 'result_bytes', bytes)
  call('HINCRBY', 'counters', call('HGET', key, 'kind') .. ' ' .. status, 1)
  call('PUBLISH', 'ended', id)
end

-- The latest result stays even if it alone exceeds the limit, because it is about to be read.
local function evict_results(max_bytes)
  while tonumber(call('GET', 'result_bytes') or 0) > max_bytes and call('ZCARD', 'finished') > 1 do
    delete_job(call('ZRANGE', 'finished', 0, 0)[1])
  end
end

function actions.submit(args)
  local key = 'job:' .. args.id
  local status = call('HGET', key, 'status')
  if status and status ~= 'failed' and status ~= 'canceled' then return call('HGETALL', key) end
  if call('ZCARD', 'active') >= args.max_queued then return false end
  call('SET', 'nothing', '', 'XX') -- A full Redis rejects only a script's first write.
  delete_job(args.id)
  call('HSET', key, 'created_at', now, unpack(args.fields))
  call('ZADD', 'active', now, args.id)
  set_status(args.id, 'queued')
  enqueue_root_task(args.id, 'quick')
  return call('HGETALL', key)
end

-- Storing an output also commits the ranges that the task has taken from the pool.
function actions.store_output(args)
  if not get_lease(args) then return false end
  local output = cjson.encode({json = ARGV[3], blob = args.blob, bytes = args.bytes})
  if call('HSETNX', 'outputs:' .. args.id, args.name, output) == 0 then return false end
  redis.call('PERSIST', args.blob)
  call('HSET', 'job:' .. args.id, 'has_outputs', 1)
  call('INCRBY', 'result_bytes', args.bytes)
  call('DEL', 'ranges:' .. args.task)
  call('SREM', 'busy:' .. args.id, args.task)
  evict_results(args.max_result_bytes)
  return 1
end

-- The job's patterns are in `args.blob`, or in the blobs of the outputs `args.output_names`.
function actions.succeed(args)
  if not get_lease(args) then return false end
  local blobs, bytes = {args.blob ~= '' and args.blob or nil}, args.bytes
  if blobs[1] then redis.call('PERSIST', args.blob) end
  for _, name in ipairs(args.output_names) do
    local output = cjson.decode(call('HGET', 'outputs:' .. args.id, name))
    call('HDEL', 'outputs:' .. args.id, name)
    call('DECRBY', 'result_bytes', output.bytes)
    table.insert(blobs, output.blob)
    bytes = bytes + output.bytes
  end
  if blobs[1] then call('HSET', 'job:' .. args.id, 'patterns', table.concat(blobs, ' ')) end
  call('HSET', 'job:' .. args.id, 'items', args.items)
  finish_job(args.id, 'succeeded', 'result', ARGV[3], bytes)
  evict_results(args.max_result_bytes)
  return 1
end

function actions.fail(args)
  if get_lease(args) then finish_job(args.id, 'failed', 'error', args.error, 0) end
end

function actions.mark_used(args)
  call('ZADD', 'finished', 'XX', args.time, args.id)
end

-- An import that is about to commit can no longer be canceled.
function actions.forbid_cancel(args)
  return call('ZSCORE', 'active', args.id) and call('HSET', 'job:' .. args.id, 'is_committing', 1)
end

-- With `args.token`, it cancels the job only if that lease is current.
function actions.cancel(args)
  local is_cancelable = call('ZSCORE', 'active', args.id) and not call('HGET', 'job:' .. args.id, 'is_committing')
  if is_cancelable and (not args.token or get_lease(args)) then
    finish_job(args.id, 'canceled', 'error', 'null', 0)
  end
  return call('HGETALL', 'job:' .. args.id)
end

function actions.delete(args)
  call('PUBLISH', 'ended', args.id)
  return delete_job(args.id)
end

function actions.expire_results(args)
  for _, id in ipairs(call('ZRANGEBYSCORE', 'finished', 0, now - args.result_seconds, 'LIMIT', 0, 5000)) do
    delete_job(id)
  end
  evict_results(args.max_result_bytes)
end
