"""General words that hint at a column's role. They rank candidates, and the values decide."""

import re
import unicodedata

_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|\d+|[^\W\d_a-zA-Z]+")


def parse_word_set(words: str) -> frozenset[str]:
    """Return the whitespace-separated `words` as a set."""
    return frozenset(words.split())


def tokenize_title(title: str) -> tuple[str, ...]:
    """Split `title` into lower-case words and numbers, in any script and without diacritics."""
    if not title.isascii():
        decomposed = unicodedata.normalize("NFKD", title)
        title = "".join(char for char in decomposed if not unicodedata.combining(char))
    return tuple(word.lower() for word in _WORD.findall(title))


ID = parse_word_set("id ids uuid guid key hash tag url link address slug gameid matchid")
NUMBER = parse_word_set("number num no nr n index idx")
GAME = parse_word_set(
    "game match battle fight bout duel fixture replay map room gameid matchid battleid"
)
SERIES = parse_word_set("series match matchup tie seriesid matchid")
WIN = parse_word_set("win won wins winner winners winning victor victory victorious")
LOSS = parse_word_set("loss lose lost loser losers losing looser defeat defeated")
RESULT = WIN | parse_word_set(
    "result results outcome res wl resultado resultat ergebnis vencedor ganador gagnant vainqueur "
    "sieger gewinner vincitore"
)
SCORE = parse_word_set("score scores goals goal points pts runs sets games crowns vp ft")
# A result or score of part of a game, or of something other than the game.
PARTIAL = parse_word_set(
    "half halftime ht quarter period inning innings set round toss coin flip first blood pistol "
    "opening previous prev last streak predicted prediction pred expected proj projected prob "
    "probability odds bet spread rate ratio pct percent avg average mean diff dif margin "
    "penalties penalty pen shootout overtime ot extra career season rank ranking"
)
FINAL = parse_word_set("final full fulltime ft total")
PLAYER = parse_word_set(
    "player players user username nick nickname summoner fighter boxer wrestler athlete "
    "competitor participant bot agent handle gamertag playername"
)
TEAM = parse_word_set("team teams club squad franchise clan school org teamname")
FACTION = parse_word_set(
    "faction race civ civilization civilisation class archetype deck colors colours army leader "
    "nation character char commander identity"
)
ACTION = parse_word_set(
    "action pick picks picked hero heroes champion champions champ card cards deck item items "
    "unit units brawler brawlers pokemon god gods agent agents operator character characters "
    "weapon move ability skill spell draft comp composition lineup"
)
BAN = parse_word_set("ban bans banned veto vetoes")
MOVES = parse_word_set("moves movetext pgn san uci transcript movelist notation")
RATING = parse_word_set("rating elo mmr trophies glicko sr")
SEAT = parse_word_set("side seat color colour corner")
ROLE = parse_word_set("role position pos lane")
OPPONENT = parse_word_set("opponent opponents opp oppo opposing opposition enemy against vs their")
DATE = parse_word_set("date datetime day played timestamp gamedate matchdate")
TIME = parse_word_set("time t ts start started created creation begin utc at")
VERSION = parse_word_set("version patch")
MAP = parse_word_set("map")
# The kinds of action that a draft is about, as opposed to equipment.
CHARACTER = parse_word_set(
    "pick picks hero heroes champion champions champ deck brawler brawlers pokemon god gods "
    "agent agents operator character characters"
)
OFFICIAL = parse_word_set(
    "umpire referee ref judge official caster coach manager city country venue stadium"
)
# Words in a result cell that say the game has no winner and is no draw.
NO_RESULT = parse_word_set(
    "no nc nr abandoned cancelled canceled postponed void aborted unfinished undecided remake tbd "
    "suspended overturned"
)
