-- Fair admission of tasks to Celery, and their leases. A task's key is "JOB/ROLE". A group is one
-- dataset's jobs, or all uploads. A lane is `quick` or `long`. See "Jobs" in docs/architecture.md.
--
--   tasks:JOB          hash   task -> its Celery signature, until it has returned
--   waiting:LANE:GROUP zset   tasks that await admission, by their job's creation time
--   groups:LANE        zset   the groups that have such tasks, by the time of their last admission
--   deferred           zset   tasks that start waiting later, by that time
--   leases             hash   admitted task -> token (its Celery id), lane, group, node and times
--   nodes, slots       zset, hash   workers by their last heartbeat, and their slots for long tasks

-- A crash is more likely the job's own fault than the loss of a worker is.
local MAX_ATTEMPTS = {crashes = 3, losses = 10}
local QUICK_BACKLOG, LIFO_BACKLOG, LOOK_AHEAD, TIME_SLICE_SECONDS = 2, 8, 8, 10
local messages = {}

local function get_job_id(task) return (task:match('^[^/]+')) end
local function get_group(task) return call('HGET', 'job:' .. get_job_id(task), 'group') end
local function save_lease(task, lease) call('HSET', 'leases', task, cjson.encode(lease)) end

function get_lease(args)
  local lease = cjson.decode(call('HGET', 'leases', args.task) or '{}')
  return lease.token == args.token and lease
end

local function enqueue_task(task, lane)
  local id, group = get_job_id(task), get_group(task)
  call('HDEL', 'leases', task)
  call('ZADD', 'waiting:' .. lane .. ':' .. group, call('ZSCORE', 'active', id), task)
  call('ZADD', 'groups:' .. lane, 'NX', now, group)
  while call('RPOPLPUSH', 'ranges:' .. task, ARGV[4] .. 'ranges:' .. id) do end
  call('SREM', 'busy:' .. id, task)
  if call('HLEN', 'tasks:' .. id) == 1 and call('EXISTS', 'outputs:' .. id) == 0 then set_status(id, 'queued') end
end

local function dequeue_task(task, lane)
  local group = get_group(task)
  call('ZREM', 'waiting:' .. lane .. ':' .. group, task)
  if call('EXISTS', 'waiting:' .. lane .. ':' .. group) == 0 then call('ZREM', 'groups:' .. lane, group) end
end

function enqueue_root_task(id, lane)
  local signature = {name = 'stratmine.' .. call('HGET', 'job:' .. id, 'kind'), args = {id}}
  call('HSET', 'tasks:' .. id, id .. '/root', cjson.encode(signature))
  enqueue_task(id .. '/root', lane)
end

function delete_tasks(id)
  for _, task in ipairs(call('HKEYS', 'tasks:' .. id)) do
    for _, lane in ipairs({'quick', 'long'}) do dequeue_task(task, lane) end
    call('ZREM', 'deferred', task)
    call('HDEL', 'leases', task)
    call('DEL', 'ranges:' .. task)
  end
  for _, prefix in ipairs({'tasks:', 'ranges:', 'busy:'}) do call('DEL', prefix .. id) end
end

local function retry_task(task, lease, cause, error)
  local id = get_job_id(task)
  if call('HINCRBY', 'job:' .. id, cause .. ':' .. task, 1) < MAX_ATTEMPTS[cause] then
    return enqueue_task(task, lease.lane)
  end
  finish_job(id, 'failed', 'error', error, 0)
end

local function measure_load(node)
  local load = {free_slots = tonumber(call('HGET', 'slots', node) or 0), groups = {}, jobs = {}}
  for task, lease in pairs(read_json_hash('leases')) do
    if lease.node == node then load.jobs[get_job_id(task)] = true end
    if lease.node == node and lease.lane == 'long' then
      load.free_slots, load.groups[lease.group] = load.free_slots - 1, true
      if lease.since > (load.since or '') then load.newest_task, load.since = task, lease.since end
    end
  end
  return load
end

-- A node has one spare slot, for a group that has none of its other slots.
local function has_slot(load, group) return load.free_slots + (load.groups[group] and 0 or 1) > 0 end

-- Groups without a slot on the node come first. The tasks of one job go to different nodes.
local function select_long_task(load)
  local fallback
  for _, group in ipairs(call('ZRANGE', 'groups:long', 0, LOOK_AHEAD)) do
    for _, task in ipairs(has_slot(load, group) and call('ZRANGE', 'waiting:long:' .. group, 0, LOOK_AHEAD) or {}) do
      if not load.jobs[get_job_id(task)] then
        if not load.groups[group] then return task end
        fallback = fallback or task
      end
    end
  end
  return fallback
end

local function admit_task(task, lane, node, args)
  local id, group = get_job_id(task), get_group(task)
  local token = redis.sha1hex(task .. now .. #messages)
  dequeue_task(task, lane)
  call('ZADD', 'groups:' .. lane, 'XX', now .. string.format('%03d', #messages), group)
  save_lease(task, {token = token, lane = lane, group = group, node = node, since = now, expires = now + args.lease_seconds})
  local spent = call('HGET', 'job:' .. id, 'spent') or '0'
  table.insert(messages, {call('HGET', 'tasks:' .. id, task), token, node and 'long.' .. node or 'quick', spent})
end

local function admit_tasks(args)
  if call('EXISTS', 'groups:quick') + call('EXISTS', 'groups:long') == 0 then return end
  local capacity = QUICK_BACKLOG
  for _, node in ipairs(call('ZRANGEBYSCORE', 'nodes', now - args.lease_seconds, '+inf')) do
    capacity = capacity + (call('HGET', 'slots', node) or 0) + args.extra_processes
    while call('EXISTS', 'groups:long') == 1 do
      local task = select_long_task(measure_load(node))
      if task then admit_task(task, 'long', node, args) else break end
    end
  end
  while call('HLEN', 'leases') < capacity and call('EXISTS', 'groups:quick') == 1 do
    -- Under a backlog the newest is first, so that a single job does not wait for a batch.
    local key = 'waiting:quick:' .. call('ZRANGE', 'groups:quick', 0, 0)[1]
    local index = call('ZCARD', key) > LIFO_BACKLOG and -1 or 0
    admit_task(call('ZRANGE', key, index, index)[1], 'quick', nil, args)
  end
end

function actions.enqueue(args)
  if call('ZSCORE', 'active', args.id) and call('HSETNX', 'tasks:' .. args.id, args.task, ARGV[3]) == 1 then
    enqueue_task(args.task, 'long')
  end
end

-- A stale or duplicated message has no lease to start.
function actions.start(args)
  local lease = get_lease(args)
  if not lease or lease.renewed then return false end
  local spent = call('HGET', 'job:' .. args.id, 'spent') or 0
  -- Time slices double, so that a job loses less work than it needs. An upload is never preempted.
  lease.time_slice = lease.group ~= '/uploads' and math.max(TIME_SLICE_SECONDS, 2 * spent)
  lease.node, lease.since, lease.renewed, lease.expires = args.node, now, now, now + args.lease_seconds
  save_lease(args.task, lease)
  set_status(args.id, 'running')
  call('HSETNX', 'job:' .. args.id, 'started_at', now)
  return {lease.lane, call('HGETALL', 'job:' .. args.id)}
end

-- Returns the task's lane, or false if it must stop. `args.is_long` asks for a long task's slot.
function actions.renew(args)
  local lease, key = get_lease(args), 'job:' .. args.id
  if not lease then return false end
  -- A job has one clock, which runs while any of its tasks does.
  call('HINCRBYFLOAT', key, 'spent', now - math.max(lease.renewed, call('HGET', key, 'spent_at') or 0))
  call('HSET', key, 'spent_at', now)
  if args.task:match('/root$') then raise_progress(args.id, args.progress) end
  local load = measure_load(lease.node)
  if lease.lane == 'quick' and args.is_long then
    if not has_slot(load, lease.group) then return enqueue_task(args.task, 'long') end
    lease.lane = 'long'
  elseif lease.time_slice and now - lease.since > lease.time_slice and load.free_slots < 0 then
    load.free_slots = 0
    if load.newest_task == args.task and select_long_task(load) then
      call('ZADD', 'groups:long', now, lease.group)
      return enqueue_task(args.task, 'long')
    end
  end
  lease.renewed, lease.expires = now, now + args.lease_seconds
  save_lease(args.task, lease)
  return lease.lane
end

-- If an unfinished job has no task left, a chord's callback was lost: the root task is sent again.
function actions.complete(args)
  if not get_lease(args) then return end
  call('HDEL', 'leases', args.task)
  call('HDEL', 'tasks:' .. args.id, args.task)
  call('DEL', 'ranges:' .. args.task)
  if call('EXISTS', 'tasks:' .. args.id) == 0 then enqueue_root_task(args.id, 'long') end
end

-- A job that an earlier release accepted has a record, but no task.
function actions.enqueue_missing_tasks()
  for _, id in ipairs(call('ZRANGE', 'active', 0, -1)) do
    if call('EXISTS', 'tasks:' .. id) == 0 then enqueue_root_task(id, 'quick') end
  end
end

function actions.retry(args)
  local lease = get_lease(args)
  if lease then retry_task(args.task, lease, 'crashes', args.error) end
end

function actions.defer(args)
  if not get_lease(args) then return end
  call('HDEL', 'leases', args.task)
  call('HDEL', 'job:' .. args.id, 'started_at')
  set_status(args.id, 'queued')
  call('ZADD', 'deferred', now + args.seconds, args.task)
end

function actions.remove_node(args)
  call('ZREM', 'nodes', args.node)
  call('HDEL', 'slots', args.node)
  for _, prefix in ipairs({'long.', '_kombu.binding.long.', '_kombu.binding_permanent.long.'}) do call('DEL', prefix .. args.node) end
  for task, lease in pairs(read_json_hash('leases')) do
    if lease.node == args.node and not (args.is_lost and lease.renewed) then enqueue_task(task, lease.lane) end
  end
end

-- Resends the tasks whose lease has expired.
function actions.record_heartbeat(args)
  call('ZADD', 'nodes', now, args.node)
  call('HSET', 'slots', args.node, args.slots)
  for _, node in ipairs(call('ZRANGEBYSCORE', 'nodes', 0, now - args.lease_seconds)) do
    actions.remove_node({node = node, is_lost = true})
  end
  for task, lease in pairs(read_json_hash('leases')) do
    if lease.expires < tonumber(now) and call('HEXISTS', 'leases', task) == 1 then
      if lease.renewed then retry_task(task, lease, 'losses', args.error) else enqueue_task(task, lease.lane) end
    end
  end
end

-- Queues the deferred tasks that are due. Returns whether any task is still deferred.
function actions.resume_deferred_tasks()
  for _, task in ipairs(call('ZRANGEBYSCORE', 'deferred', 0, now)) do
    call('ZREM', 'deferred', task)
    enqueue_task(task, 'quick')
  end
  return call('EXISTS', 'deferred')
end
