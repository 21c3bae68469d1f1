"""The implementation of each kind of job."""
