"""Data stored by a released version opens in this one. Needs requirements/upgrade.txt."""

import itertools
import shutil
import signal
import subprocess
import sys
import sysconfig
from contextlib import suppress
from types import SimpleNamespace

import pytest
from redis import Redis

import mining
from mining.io import synthetic
from mining.starcraft.replays.build_order import describe_build_orders
from service.cli.supervisor import find_redis
from tests.live import STRATMINE_COMMAND, Service, wait_until
from tests.service.releases import FORMAT_1_RELEASE, FORMAT_2_RELEASE, run_git
from tests.shared_data import DATA_DIRECTORY, needs_data
from worker.storage.datasets import DatasetCatalog
from worker.storage.directory_backend import DirectoryBackend
from worker.storage.files import ObjectStore
from worker.storage.migrations import format_1

PLY_LOG = b"game,player,color,result,ply,move\n" + b"".join(
    b"%d,A,white,%b,1,e4\n%d,B,black,%b,2,c5\n" % (game, white, game, black)
    for game, (white, black) in enumerate([(b"win", b"loss"), (b"draw", b"draw")])
)
UNIX_TIME_LOG = b"game,result,time,action\n1,win,1709287200,a\n1,loss,1709287800,b"
ENCODING = {"window": 30, "preset": "all"}

pytestmark = needs_data


# On the new clock, on the old one, and with only commands.
REPLAYS = [
    DATA_DIRECTORY / f"replays/edge/{name}.SC2Replay"
    for name in ("patch-5.0.16", "old-clock-new-build", "practice-original")
]


def read_replay_parts():
    """Return the REPLAYS as parts of a multipart upload."""
    return [("file", path.read_bytes()) for path in REPLAYS]


def list_build_steps(build):
    """Return (time, action) pairs, without buildings: format 1 has no positions to dedupe them."""
    return [(step["time"], step["action"]) for step in build if step["kind"] != "building"]


def take_snapshot(api):
    """Return the summaries and mined patterns that both versions must agree on, by dataset."""
    snapshot = {}
    for name in ("log", "sequences", "replays"):
        summary = api.get(f"/v1/datasets/{name}").json()
        spec = {"top": 300, "max_items": 3} | (
            {} if name == "sequences" else {"encoding": ENCODING}
        )
        snapshot[name] = [
            summary.get(field) for field in ("sequences", "players", "matchups", "aliases")
        ]
        if name != "replays":
            snapshot[name].append(api.export_patterns(api.mine_patterns(dataset=name, **spec)))
    return snapshot


def create_released_service(release, directory):
    """Build the commit `release` in `directory`, and return a service that runs it."""
    archive = run_git("archive", release, "mining", "service", "worker")
    subprocess.run(["tar", "-x", "-C", directory], input=archive, check=True)
    build = f"cc -fPIC -shared -pthread -I{sysconfig.get_path('include')} -o _engine.so"
    build += " $(find engine -name '*.c')"
    build += " -undefined dynamic_lookup" * (sys.platform == "darwin")
    subprocess.run(build, shell=True, cwd=directory / "mining", check=True)
    service = Service()
    service.environment["PYTHONPATH"] = str(directory)
    return service


def fill_service(api):
    """Store event logs, appends, aliases, sequences and replays through `api`."""
    api.upload_dataset("log", synthetic.generate_event_log(300))
    for number in range(5):
        game = synthetic.generate_event_log(2, seed=number, first_game=1000 + 2 * number)
        assert api.post("/v1/datasets/log/games", data=game).ok
    assert api.put("/v1/datasets/log/aliases", json={"player": {"Kaka": ["Kalo"]}}).ok
    api.upload_dataset("sequences", b'["a+", ["b-", "c+"]]\n[]\n["a-"]')
    api.upload_dataset("plies", PLY_LOG)
    api.upload_dataset("unix", UNIX_TIME_LOG)
    assert api.post("/v1/datasets/replays/replays?wait=60", files=read_replay_parts()).ok


def export_datasets(api):
    """Return the CSV export of each dataset, by name."""
    names = [summary["name"] for summary in api.get("/v1/datasets").json()["datasets"]]
    return {name: api.get(f"/v1/datasets/{name}/export?format=csv").text for name in names}


def test_format_2_opens_whole_and_gains_checksums(tmp_path):
    released, service = create_released_service(FORMAT_2_RELEASE, tmp_path), Service()
    with released:
        fill_service(released.api)
        released.api.upload_dataset("deleted", PLY_LOG)
        released.api.delete("/v1/datasets/deleted")
        expected = take_snapshot(released.api), export_datasets(released.api)
        released.process.send_signal(signal.SIGSTOP)  # So that the worker is not restarted.
        released.find_child("worker").kill()
        log = synthetic.generate_event_log(1000)
        queued_job = released.api.put("/v1/datasets/queued?wait=0", data=log).json()
        assert queued_job["status"] == "queued"
        released.process.send_signal(signal.SIGINT)
        released.process.send_signal(signal.SIGCONT)
        released.stop()
        shutil.copytree(released.data_dir, service.data_dir, symlinks=True)
    with service:
        api = service.api
        assert api.get_job(queued_job, 60)["result"]["added"] == 1000
        assert api.delete("/v1/datasets/queued").ok
        assert (take_snapshot(api), export_datasets(api)) == expected
        assert "damaged" not in api.get("/v1/datasets").json()
        assert (
            api.get("/v1/datasets/plies").json()["version"]
            == api.upload_dataset("new", PLY_LOG)["version"]
        )
        assert api.put("/v1/datasets/plies", data=PLY_LOG).status_code == 200
        appended = api.post("/v1/datasets/log/games", data=synthetic.generate_event_log(300)).json()
        assert appended["added"] == 0
        game_id = mining.read(REPLAYS[0]).ids[0]
        replay = api.get(f"/v1/datasets/replays/games/{game_id}/replay")
        assert replay.content == REPLAYS[0].read_bytes()
        command = [*STRATMINE_COMMAND, "verify", f"--storage={service.storage}"]
        verification = subprocess.run(command, capture_output=True, text=True, check=True)
        assert verification.stdout == "Datasets: 6 intact, 0 damaged.\n"


@pytest.fixture(scope="module")
def format_1_data(tmp_path_factory):
    """The data directory, a Redis backup and the snapshot of a filled format 1 service."""
    directory = tmp_path_factory.mktemp("release")
    service = create_released_service(FORMAT_1_RELEASE, directory)
    service.storage = None
    with service:
        api = service.api
        fill_service(api)
        snapshot = take_snapshot(api)
        backup = [
            "redis-cli",
            "-s",
            service.data_dir / "redis.sock",
            "--rdb",
            directory / "backup.rdb",
        ]
        subprocess.run(backup, check=True, capture_output=True)
        service.stop()
        shutil.copytree(service.data_dir, directory / "data", symlinks=True)
    return SimpleNamespace(
        data=directory / "data", backup=directory / "backup.rdb", snapshot=snapshot
    )


def test_a_format_1_directory_opens_with_the_same_games_and_the_right_clock(format_1_data):
    service = Service()
    shutil.copytree(format_1_data.data, service.data_dir, symlinks=True)
    with service:
        api = service.api
        assert take_snapshot(api) == format_1_data.snapshot
        assert all(
            key.startswith(b"stratmine:") or b"kombu" in key for key in service.redis.scan_iter()
        )
        reimport = api.post(
            "/v1/datasets/replays/replays?wait=60", files=read_replay_parts()
        ).json()["result"]
        assert (reimport["added"], len(reimport["skipped"])) == (0, 3)
        for games in map(mining.read, REPLAYS):
            stored = api.get(f"/v1/datasets/replays/games/{games.ids[0]}").json()
            expected = describe_build_orders(games, games.ids[0]).sides
            assert [list_build_steps(side["build"]) for side in stored["sides"]] == [
                list_build_steps(map(vars, side.build)) for side in expected
            ]
        assert (
            api.post("/v1/datasets/log/games", data=synthetic.generate_event_log(300)).json()[
                "added"
            ]
            == 0
        )
        assert api.put("/v1/datasets/unix", data=UNIX_TIME_LOG).status_code == 200

        plies = api.get("/v1/datasets/plies").json()
        assert (plies["clock"], plies["draws"], "side" in plies["attributes"]) == ("turns", 0, True)
        # The old format kept no draws. Sending the log again adds them without a conflict.
        assert api.post("/v1/datasets/plies/games", data=PLY_LOG).json()["draws"] == 1


def test_a_format_1_backup_restores(format_1_data):
    service = Service()
    service.data_dir.mkdir()
    shutil.copy(format_1_data.backup, service.data_dir / "appendonly.aof")
    with service:
        assert take_snapshot(service.api) == format_1_data.snapshot
        assert service.api.put("/v1/datasets/plies", data=PLY_LOG).json()["draws"] == 1


def test_a_migration_that_is_killed_at_any_write_resumes(format_1_data, tmp_path, monkeypatch):
    shutil.copy(format_1_data.backup, tmp_path / "dump.rdb")
    command = [find_redis(), "--port", "0", "--unixsocket", "sock", "--dir", tmp_path]
    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.DEVNULL) as server:
        try:
            wait_until((tmp_path / "sock").exists)
            redis, sync_parents = (
                Redis.from_url(f"unix://{tmp_path}/sock"),
                DirectoryBackend.sync_parents,
            )
            for write_count in itertools.count():
                writes = iter(range(write_count))
                monkeypatch.setattr(
                    DirectoryBackend,
                    "sync_parents",
                    lambda *arguments, writes=writes: (
                        sync_parents(*arguments),
                        next(writes, None) is None and sys.exit(),
                    ),
                )
                with suppress(SystemExit):
                    format_1.migrate_from_redis(
                        redis, DatasetCatalog(ObjectStore(str(tmp_path / "storage")))
                    )
                    break
        finally:
            server.kill()
    assert write_count > 3
    with Service(storage=str(tmp_path / "storage")) as service:
        assert take_snapshot(service.api) == format_1_data.snapshot
        assert service.api.get("/v1/datasets").json()["total"] == 5
