/* Decodes the tracker event stream of a StarCraft II replay. Only NameTable allocates. */
#pragma once

#include "../text/text.h"

/* Mirrors Event in mining/starcraft/replays/tracker.py, which documents the fields. */
typedef struct {
    int64_t kind, loop, player, name, unit, x, y, ability, levels;
    double supply;
    int64_t workers, army, user;
} TrackerEvent;

/* Writes the events of known kinds to `rows`, and interns their strings in `names`, with the empty
 * string at index 0. Returns the number of events, or -1 if the stream is corrupt, has more than
 * `capacity` events, or allocation fails. */
int64_t read_tracker(const uint8_t *stream, size_t bytes, TrackerEvent *rows, int64_t capacity,
                     NameTable *names);
