"""The scouting report that the analyses `player` and `team` share."""
