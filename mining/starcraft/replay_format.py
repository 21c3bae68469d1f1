"""What game-independent code must know about replays and the games imported from them."""

# The first bytes of a replay, which is an MPQ archive with a user data header.
REPLAY_MAGIC = b"MPQ\x1b"
# The attribute that identifies one edition of a map, in every language.
MAP_ID = "map_id"
# A player's rank in StarCraft. In other logs it is the competition, which both sides share.
LEAGUE = "league"
# Attributes that describe a player, in addition to those that every game has.
PLAYER_ATTRIBUTES = frozenset({"apm", LEAGUE})
# A hidden column with the supply and flags of each build step: see `replays.notes`.
BUILD_NOTES = "build notes"
# The action kind of army units, which a build order omits.
UNIT_KIND = "unit"
