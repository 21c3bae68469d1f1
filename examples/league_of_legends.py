"""Joins League of Legends' matches, bans and kills into one log. It needs pandas.

python examples/league_of_legends.py matches.csv bans.csv kills.zip
"""

import sys

import pandas as pd

import mining

matches, bans, kills = map(pd.read_csv, sys.argv[1:])
bans = bans.melt(["Address", "Team"], value_name="action").dropna().assign(kind="ban")
kills = kills.dropna(subset="Time").assign(action="Kill", kind="kill")
log = pd.concat([bans, kills]).merge(matches, on="Address")
log["side"] = log.Team.str[0].map({"b": "blue", "r": "red"})
log["team"] = log.blueTeamTag.where(log.side == "blue", log.redTeamTag)
log["result"] = log.bResult.where(log.side == "blue", log.rResult)

# Bans have no time, so they come first.
log = log[["Address", "side", "team", "result", "Time", "action", "kind"]]
games = mining.read(log, columns={"game": "Address"}, time_unit="minutes")
report = mining.imbalances(games)
print(games, report["summary"])
for pattern in report["patterns"]:
    print(" *", pattern["text"])
