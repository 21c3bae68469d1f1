"""The job queue, the tasks that it runs, and the storage that it shares with the API."""
