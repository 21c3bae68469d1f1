"""For a balance analyst: what was too strong in one patch, and what the next one changed.

python examples/compare_patches.py games.csv 4.10 4.11
"""

import sys

import mining

log_path, old_version, new_version = sys.argv[1:]
games = mining.read(log_path)
reports = {
    f"Imbalances in {old_version}": mining.imbalances(games, where={"version": old_version}),
    f"From {old_version} (a) to {new_version} (b)": mining.compare(
        games, {"version": old_version}, {"version": new_version}
    ),
}
for title, report in reports.items():
    print(f"\n{title}. {report['summary']}")
    for finding in (*report.get("win_rates", ()), *report["patterns"]):
        print(" *", finding["text"])
