"""Compare replay import throughput with sc2reader's on the same number of cores."""

import io
import itertools
import multiprocessing
import zipfile
from statistics import median

import sc2reader

import mining
from benchmarks.measure import DATA_DIRECTORY, print_row, print_table_header, time_call
from tests.live import Service

REPLAY_DIRECTORY = DATA_DIRECTORY / "replays/tournament"
REPEAT_COUNT = 3


def count_sc2reader_events(file):
    """Parse the replay `file` with sc2reader and return its number of tracker events."""
    return len(sc2reader.load_replay(str(file), load_level=3, engine=None).tracker_events)


def create_replay_archive():
    """Return the tournament replays as the bytes of one zip."""
    with zipfile.ZipFile(zip_buffer := io.BytesIO(), "w") as archive:
        for file in sorted(REPLAY_DIRECTORY.rglob("*.SC2Replay")):
            archive.write(file, file.relative_to(REPLAY_DIRECTORY))
    return zip_buffer.getvalue()


def create_uploader(service, files):
    """Return a function that uploads `files` as one zip to a new dataset of `service`."""
    archive = create_replay_archive()
    dataset_numbers = itertools.count()

    def upload_replays():
        path = f"/v1/datasets/pack{next(dataset_numbers)}/replays?wait=600"
        response = service.api.post(path, data=archive)
        assert response.json()["result"]["added"] == len(files)

    return upload_replays


def run_suite():
    """Print replays per second for sc2reader, `mining.read` and an HTTP upload."""
    files, core_count = sorted(REPLAY_DIRECTORY.rglob("*.SC2Replay")), mining.Budget().threads
    with multiprocessing.get_context("fork").Pool(core_count) as pool, Service() as service:
        importers = (
            lambda: pool.map(count_sc2reader_events, files, 1),
            lambda: mining.read(REPLAY_DIRECTORY),
            create_uploader(service, files),
        )
        # Round-robin, because machine speed drifts. The first round includes process start-up.
        first_seconds, *rounds = [
            [time_call(importer)[0] for importer in importers] for _ in range(1 + REPEAT_COUNT)
        ]
    peer_seconds, *later_seconds = map(median, zip(*rounds, strict=True))

    def format_rates(*durations):
        return [
            f"{len(files) / seconds:.0f} ({peer_seconds / seconds:.1f} times)"
            for seconds in durations
        ]

    print_table_header(
        f"{len(files)} replays on {core_count} cores", "Replays a second", "First import", "Later"
    )
    print_row("sc2reader, `load_level=3, engine=None`", "", f"{len(files) / peer_seconds:.0f}")
    print_row("`mining.read` of the folder", *format_rates(first_seconds[1], later_seconds[0]))
    print_row(
        "A zip through HTTP, until it is stored", *format_rates(first_seconds[2], later_seconds[1])
    )
