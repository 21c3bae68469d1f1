"""`stratmine serve --demo`: loads and analyzes a synthetic dataset through the public API."""

import click

from mining.io import synthetic
from mining.schema.serialization import encode_json
from service.cli.remote import ServiceClient
from worker.settings import Settings

DATASET = "synthetic-sample"
SPEC = {"dataset": DATASET, "rank": "edge", "top": 3}


def show_demo(url: str, settings: Settings) -> None:
    """Upload the synthetic sample to the service at `url`, and print its top findings."""
    request_json = ServiceClient(url, next(iter(settings.write_keys), None)).request_json
    summary = request_json(
        "PUT", f"/v1/datasets/{DATASET}?replace=true", synthetic.generate_event_log()
    )
    job = request_json("POST", "/v1/jobs?wait=60", encode_json(SPEC))
    report = request_json("POST", f"/v1/datasets/{DATASET}/imbalances", b"{}")["result"]
    lines = [
        f"\nLoaded {summary['sequences']:,} synthetic games of an invented game as {DATASET}.",
        "The openings with the largest edge to expect in new games:\n",
        *(f"* {pattern['text']}" for pattern in job["result"]["patterns"]),
        f"\n{report['summary']}",
        *(f"  {finding['text']}" for finding in report["patterns"]),
        f"\nOpen {url} in a browser, or try:\n",
        f"  curl '{url}/v1/jobs?wait=30' -d '{encode_json(SPEC).decode()}'",
        "\nStill serving. Ctrl-C stops it.",
    ]
    click.echo("\n".join(lines))
