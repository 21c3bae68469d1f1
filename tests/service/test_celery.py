"""Celery's own tools on a running service."""

import json
import os
import subprocess
import sys
import time
from collections import Counter

from tests.live import (
    Client,
    Service,
    find_free_port,
    make_endless_spec,
    run_process,
    wait_until,
)

CELERY_COMMAND = [sys.executable, "-m", "celery", "-A", "worker.app"]


def build_environment(service):
    return os.environ | {"STRATMINE_REDIS_URL": service.redis_url}


def run_celery(service, *arguments):
    """Run a remote control command on the one worker of `service`, and return its reply."""
    (node,) = service.redis.zrange("stratmine:nodes", 0, -1)
    options = ["--json", "--timeout=30", f"--destination={node.decode()}"]
    command = [*CELERY_COMMAND, arguments[0], *options, *arguments[1:]]
    output = subprocess.run(
        command, env=build_environment(service), capture_output=True, check=True
    )
    return json.loads(output.stdout)


def test_inspect_shows_a_running_job_and_terminating_its_task_cancels_it(service, api):
    job = api.submit_job(**make_endless_spec())
    wait_until(lambda: api.get_job(job)["status"] == "running")
    (tasks,) = run_celery(service, "inspect", "active").values()
    (task,) = [task for task in tasks if task["args"] == [job["id"]]]
    assert task["name"] == "stratmine.mine"
    run_celery(service, "control", "terminate", "KILL", task["id"])
    assert api.get_job(job, 30)["status"] == "canceled"


def test_consecutive_jobs_run_in_the_process_that_has_loaded_their_dataset(service, api, name):
    def count_tasks_by_process():
        (statistics,) = run_celery(service, "inspect", "stats").values()
        return statistics["pool"]["writes"]["raw"]

    before = count_tasks_by_process()
    for index in range(10):
        api.mine_patterns(sequences=[[name, index]])
        wait_until(lambda: not service.redis.exists("stratmine:unacked"))
    after = count_tasks_by_process()
    counts = [[int(n) for n in text.split(",") if n.strip().isdigit()] for text in (before, after)]
    assert sum((Counter(counts[1]) - Counter(counts[0])).values()) == 1


def test_flower_lists_finished_jobs():
    port = find_free_port()
    flower = Client(f"http://127.0.0.1:{port}")
    command = [*CELERY_COMMAND, "flower", "--address=127.0.0.1", f"--port={port}"]
    with Service() as service:
        environment = build_environment(service) | {"FLOWER_UNAUTHENTICATED_API": "true"}
        with run_process(*command, env=environment):
            job_ids = set()

            def find_finished_task():
                """Run a new job, since Flower enables the worker's events only after a while."""
                job_ids.add(service.api.mine_patterns(sequences=[[len(job_ids)]])["id"])
                tasks = flower.get("/api/tasks?state=SUCCESS").json().values()
                time.sleep(0.2)
                return next((task for task in tasks if task["name"]), None)

            task = wait_until(find_finished_task, 120)
    assert task["name"] == "stratmine.mine"
    assert any(job_id in task["args"] for job_id in job_ids)


def test_an_idle_worker_does_not_poll():
    seconds = 4
    with Service() as service, service.redis.monitor() as monitor:
        service.api.mine_patterns(sequences=[["a"]])
        time.sleep(1)
        service.redis.echo("start")
        time.sleep(seconds)
        service.redis.echo("stop")
        commands = []
        while (entry := monitor.next_command())["command"] != "ECHO stop":
            if entry["client_type"] != "lua":
                commands.append(entry["command"].split()[0])
    counts = Counter(commands[commands.index("ECHO") + 1 :])
    # A blocking BRPOP each second, and up to two heartbeats of two scripts each.
    assert counts["BRPOP"] <= seconds + 1 and counts["EVALSHA"] <= 4, counts
    assert counts.total() < 7 * seconds, counts
