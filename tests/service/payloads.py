"""Small request bodies for upload tests."""

import io
import zipfile


def make_log(*game_ids):
    """Return a CSV event log with one game for each of `game_ids`, in which A beats B."""
    rows = (
        f"{game_id},{player},{faction},{result},{second},Move{second}\n"
        for game_id in game_ids
        for player, faction, result in (("A", "Aurin", "win"), ("B", "Borak", "loss"))
        for second in range(1, 6)
    )
    return ("game,player,faction,result,time,action\n" + "".join(rows)).encode()


def make_zip(content):
    """Return a zip archive whose only member, game.SC2Replay, holds `content`."""
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        archive.writestr(zipfile.ZipInfo("game.SC2Replay"), content)
    return buffer.getvalue()
