from mining.io import readers
from mining.schema.validation import load_record


def parse_upload(data, dictionary=None, **options):
    """As an upload with these options."""
    return readers.parse_dataset(
        data,
        dictionary,
        load_record(readers.ReadOptions, {name: value for name, value in options.items() if value}),
    )
