import pytest

import mining
from mining.runtime.errors import InvalidSpec
from tests.reading import parse_upload


@pytest.mark.parametrize("format", ["parquet", "CSV", ""])
def test_an_unknown_format_is_refused_at_the_call(format):
    patterns = mining.mine(parse_upload(b"1 -1 2 -1 -2"), min_count=1)
    with pytest.raises(InvalidSpec, match="Use one of ndjson, csv, spmf"):
        patterns.export(format)
