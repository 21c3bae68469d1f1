-- The pool of ranges ("START STOP") that the tasks of one job share: search keys, or partitions.
--
--   ranges:JOB    list   the ranges that no task has taken
--   ranges:TASK   list   those that a task has taken and not committed; they return if it is lost
--   busy:JOB      set    the tasks that are working on a range

-- The first call fills the pool with `args.ranges`. This and `split_range` are idempotent.
function actions.take_range(args)
  if not get_lease(args) then return false end
  local pool, taken, key = 'ranges:' .. args.id, 'ranges:' .. args.task, 'job:' .. args.id
  if call('HSETNX', key, 'has_ranges', 1) == 1 then
    for _, range in ipairs(args.ranges) do call('RPUSH', pool, range) end
  end
  if call('LLEN', taken) > args.taken_count then return call('LINDEX', taken, -1) end
  if call('SREM', 'busy:' .. args.id, args.task) == 1 then
    local start, stop = call('LINDEX', taken, -1):match('(%d+) (%d+)')
    raise_progress(args.id, 0.9 * math.min(1, call('HINCRBYFLOAT', key, 'covered', (stop - start) / args.size)))
  end
  local range = call('LPOP', pool)
  if not range then return call('EXISTS', 'busy:' .. args.id) == 1 and 'wait' or '0 0' end
  call('RPUSH', taken, range)
  call('SADD', 'busy:' .. args.id, args.task)
  return range
end

function actions.split_range(args)
  if not get_lease(args) then return false end
  local start, stop = call('LINDEX', 'ranges:' .. args.task, -1):match('(%d+) (%d+)')
  if stop ~= args.start then
    call('LSET', 'ranges:' .. args.task, -1, start .. ' ' .. args.start)
    call('RPUSH', 'ranges:' .. args.id, args.start .. ' ' .. stop)
  end
  return 1
end
