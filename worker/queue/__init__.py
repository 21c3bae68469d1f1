"""Job records, and what Celery needs in order to run them. See docs/architecture.md."""
