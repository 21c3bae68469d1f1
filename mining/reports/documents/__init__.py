"""One module per kind of job, named after it, with `build_document(result, spec) -> Document`.

Both arguments are JSON values: the job's `result`, and its resolved `spec` with the dataset's
`clock` added, which is None if unknown.
"""
