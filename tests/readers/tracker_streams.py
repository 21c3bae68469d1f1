"""Tracker streams built in code, for the decoder's tests."""

from mining.starcraft.replays.tracker import Kind


class Raw(bytes):
    """A value with its tag."""


def encode_varint(value):
    bits, encoded = abs(value) << 1 | (value < 0), bytearray()
    while bits > 127:
        encoded.append(bits & 127 | 128)
        bits >>= 7
    return bytes([*encoded, bits])


def encode_value(value):
    match value:
        case Raw():
            return value
        case None:
            return b"\x04\x00"
        case int():
            return b"\x09" + encode_varint(value)
        case bytes():
            return b"\x02" + encode_varint(len(value)) + value
        case list():
            return b"\x00" + encode_varint(len(value)) + b"".join(map(encode_value, value))
    fields = (encode_varint(key) + encode_value(field) for key, field in value.items())
    return b"\x05" + encode_varint(len(value)) + b"".join(fields)


def encode_optional(value):
    return Raw(b"\x04\x01" + encode_value(value))


def encode_event(loop_delta, kind, fields):
    return b"\x03\x00" + encode_value(loop_delta) + encode_value(kind) + encode_value(fields)


_UNIT = {0: 3, 1: 1}
EVERY_KIND = b"".join(
    [
        encode_event(0, Kind.SETUP, {0: 1, 1: 1, 2: encode_optional(0), 3: None}),
        encode_event(
            5,
            Kind.BORN,
            _UNIT | {2: b"Marine", 3: 1, 5: 20, 6: 30, 9: encode_optional(b"BarracksTrain")},
        ),
        encode_event(0, Kind.STARTED, _UNIT | {2: "Pylône".encode(), 3: 2, 4: 2, 5: 7, 6: 8}),
        encode_event(300, Kind.DONE, _UNIT),
        encode_event(1, Kind.CHANGED, _UNIT | {2: b"Lair"}),
        encode_event(1, Kind.UPGRADE, {0: 2, 1: b"Stimpack", 2: -1}),
        encode_event(1, Kind.DIED, _UNIT | {2: None, 3: 9, 4: 10}),
        encode_event(1, Kind.STATS, {0: 1, 1: {4: -3, 29: 51_200, 31: 150, 32: 25, 38: 0}}),
    ]
)
_FIXED = [Raw(b"\x01\x12ab"), Raw(b"\x06a"), Raw(b"\x07abcd"), Raw(b"\x08abcdefgh")]
UNUSUAL = encode_event(3, 77, {0: [{1: [2**62]}]}) + encode_event(
    4, Kind.DONE, {500: _FIXED, -1: 0, 1: 1, 0: 0}
)
