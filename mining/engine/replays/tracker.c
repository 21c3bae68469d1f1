/* Every value in the stream starts with a type tag, so unknown events and fields from later game
 * versions can be skipped. An event is three values: the game loops since the previous event, its
 * kind, and a struct of its fields.
 *
 * Decoding terminates on any input: each value consumes at least one byte, no byte is read more
 * than twice, and nesting is bounded. An error moves the cursor to the end, which stops every loop.
 */
#include "tracker.h"

typedef enum {
    ARRAY,
    BITS,
    BLOB,
    CHOICE,
    OPTIONAL,
    STRUCT,
    ONE_BYTE,
    FOUR_BYTES,
    EIGHT_BYTES,
    NUMBER,
    ABSENT
} Tag;

enum { STATS = 0, BORN = 1, DIED = 2, CHANGED = 4, UPGRADE = 5, STARTED = 6, DONE = 7, SETUP = 9 };
enum { WORKERS = 4, SUPPLY = 29, ARMY_MINERALS = 31, ARMY_GAS = 32, KEY_COUNT };
enum { NONE = -1, MAX_DEPTH = 16, RECYCLE_BITS = 18, SUPPLY_UNIT = 4096 };

typedef struct {
    const uint8_t *position, *end;
    bool is_corrupt;
} Cursor;

typedef struct {
    Tag tag;
    int64_t number;       /* the value, or a blob's length */
    const uint8_t *start; /* first byte of a blob, or of a struct after its tag */
} Value;

/* The fields of a struct whose keys are below KEY_COUNT. */
typedef struct {
    uint64_t present;
    Value values[KEY_COUNT];
} Fields;

static int64_t mark_corrupt(Cursor *cursor) {
    cursor->position = cursor->end;
    cursor->is_corrupt = true;
    return 0;
}

static uint8_t read_byte(Cursor *cursor) {
    return cursor->position < cursor->end ? *cursor->position++ : (uint8_t)mark_corrupt(cursor);
}

/* Reads a varint whose lowest bit is the sign. */
static int64_t read_number(Cursor *cursor) {
    uint64_t bits = 0;
    for (int shift = 0; shift < 64; shift += 7) {
        uint8_t byte = read_byte(cursor);
        bits |= (uint64_t)(byte & 127) << shift;
        if (byte < 128)
            return bits & 1 ? -(int64_t)(bits >> 1) : (int64_t)(bits >> 1);
    }
    return mark_corrupt(cursor);
}

/* Reads an element count, and fails if the remaining bytes cannot hold that many elements at
 * `elements_per_byte`. */
static int64_t read_count(Cursor *cursor, int elements_per_byte) {
    int64_t count = read_number(cursor);
    return count >= 0 && count <= (cursor->end - cursor->position) * elements_per_byte
               ? count
               : mark_corrupt(cursor);
}

static void skip_bytes(Cursor *cursor, int64_t bytes) {
    if (bytes > cursor->end - cursor->position)
        mark_corrupt(cursor);
    else
        cursor->position += bytes;
}

static Value read_value(Cursor *cursor, int depth);

static void read_fields(Cursor *cursor, int depth, Fields *fields) {
    for (int64_t remaining = read_count(cursor, 1); remaining && !cursor->is_corrupt; remaining--) {
        int64_t key = read_number(cursor);
        Value value = read_value(cursor, depth + 1);
        if (fields && key >= 0 && key < KEY_COUNT && value.tag != ABSENT) {
            fields->values[key] = value;
            fields->present |= 1ull << key;
        }
    }
}

/* Reads one tagged value. A CHOICE or OPTIONAL is unwrapped. */
static Value read_value(Cursor *cursor, int depth) {
    if (depth > MAX_DEPTH)
        return (Value){ABSENT, mark_corrupt(cursor), NULL};
    Value value = {.tag = read_byte(cursor)};
    switch (value.tag) {
    case NUMBER:
        value.number = read_number(cursor);
        break;
    case ONE_BYTE:
        return (Value){NUMBER, read_byte(cursor), NULL};
    case BLOB:
        value.number = read_count(cursor, 1);
        value.start = cursor->position;
        skip_bytes(cursor, value.number);
        break;
    case STRUCT:
        value.start = cursor->position;
        read_fields(cursor, depth, NULL);
        break;
    case CHOICE:
        read_number(cursor);
        return read_value(cursor, depth + 1);
    case OPTIONAL:
        return read_byte(cursor) ? read_value(cursor, depth + 1) : (Value){.tag = ABSENT};
    case ARRAY:
        for (int64_t remaining = read_count(cursor, 1); remaining && !cursor->is_corrupt;
             remaining--)
            read_value(cursor, depth + 1);
        break;
    case BITS:
        skip_bytes(cursor, (read_count(cursor, 8) + 7) / 8);
        break;
    case FOUR_BYTES:
    case EIGHT_BYTES:
        skip_bytes(cursor, value.tag == FOUR_BYTES ? 4 : 8);
        break;
    default:
        mark_corrupt(cursor);
    }
    return value;
}

static bool has_field(const Fields *fields, int key, Tag tag) {
    return fields->present >> key & 1 && fields->values[key].tag == tag;
}

/* Returns the numeric field `key`. Values beyond 32 bits are errors, so sums and shifts of them
 * cannot overflow. */
static int64_t get_number(Cursor *cursor, const Fields *fields, int key) {
    if (!has_field(fields, key, NUMBER))
        return mark_corrupt(cursor);
    int64_t number = fields->values[key].number;
    return number >= INT32_MIN && number <= UINT32_MAX ? number : mark_corrupt(cursor);
}

static int64_t get_optional_number(Cursor *cursor, const Fields *fields, int key) {
    return has_field(fields, key, NUMBER) ? get_number(cursor, fields, key) : NONE;
}

static int64_t get_name_id(Cursor *cursor, const Fields *fields, int key, NameTable *names) {
    if (!has_field(fields, key, BLOB))
        return mark_corrupt(cursor);
    Value blob = fields->values[key];
    int64_t name = name_table_get_or_insert(names, (const char *)blob.start, blob.number);
    return name < 0 ? mark_corrupt(cursor) : name;
}

static int64_t get_unit_tag(Cursor *cursor, const Fields *fields) {
    return get_number(cursor, fields, 0) * (1 << RECYCLE_BITS) | get_number(cursor, fields, 1);
}

static void fill_stats(Cursor *cursor, const Fields *fields, TrackerEvent *row) {
    Fields totals;
    totals.present = 0;
    if (has_field(fields, 1, STRUCT))
        read_fields(&(Cursor){fields->values[1].start, cursor->end, false}, 1, &totals);
    row->player = get_number(cursor, fields, 0);
    row->supply = (double)max_i64(0, get_number(cursor, &totals, SUPPLY)) / SUPPLY_UNIT;
    row->workers = max_i64(0, get_number(cursor, &totals, WORKERS));
    row->army = max_i64(0, get_number(cursor, &totals, ARMY_MINERALS)) +
                max_i64(0, get_number(cursor, &totals, ARMY_GAS));
}

/* Fills `row` from `fields`. Returns whether row->kind is known. */
static bool fill_event(Cursor *cursor, const Fields *fields, TrackerEvent *row, NameTable *names) {
    switch (row->kind) {
    case STATS:
        fill_stats(cursor, fields, row);
        return true;
    case BORN:
    case STARTED:
        row->unit = get_unit_tag(cursor, fields);
        row->name = get_name_id(cursor, fields, 2, names);
        row->player = get_number(cursor, fields, 3);
        row->x = get_number(cursor, fields, 5);
        row->y = get_number(cursor, fields, 6);
        row->ability = has_field(fields, 9, BLOB) ? get_name_id(cursor, fields, 9, names) : 0;
        return true;
    case DIED:
        row->unit = get_unit_tag(cursor, fields);
        row->player = get_optional_number(cursor, fields, 2);
        row->x = get_number(cursor, fields, 3);
        row->y = get_number(cursor, fields, 4);
        return true;
    case CHANGED:
        row->unit = get_unit_tag(cursor, fields);
        row->name = get_name_id(cursor, fields, 2, names);
        return true;
    case DONE:
        row->unit = get_unit_tag(cursor, fields);
        return true;
    case UPGRADE:
        row->player = get_number(cursor, fields, 0);
        row->name = get_name_id(cursor, fields, 1, names);
        row->levels = get_number(cursor, fields, 2);
        return true;
    case SETUP:
        row->player = get_number(cursor, fields, 0);
        row->user = get_optional_number(cursor, fields, 2);
        return true;
    default:
        return false;
    }
}

int64_t read_tracker(const uint8_t *stream, size_t bytes, TrackerEvent *rows, int64_t capacity,
                     NameTable *names) {
    static const TrackerEvent EMPTY_EVENT = {0, 0,    NONE, 0,    NONE, NONE, NONE,
                                             0, NONE, NONE, NONE, NONE, NONE};
    Cursor cursor = {stream, stream + bytes, false};
    int64_t count = 0;
    uint32_t loop = 0; /* wraps around, as in the game */
    if (name_table_get_or_insert(names, "", 0) < 0)
        return -1;
    while (cursor.position < cursor.end) {
        Value loop_delta = read_value(&cursor, 0);
        Value kind = read_value(&cursor, 0);
        if (loop_delta.tag != NUMBER || kind.tag != NUMBER || read_byte(&cursor) != STRUCT)
            return -1;
        Fields fields;
        fields.present = 0;
        read_fields(&cursor, 0, &fields);
        TrackerEvent row = EMPTY_EVENT;
        row.kind = kind.number;
        row.loop = loop += (uint32_t)loop_delta.number;
        if (cursor.is_corrupt || !fill_event(&cursor, &fields, &row, names))
            continue;
        if (count == capacity)
            return -1;
        rows[count++] = row;
    }
    return cursor.is_corrupt ? -1 : count;
}
