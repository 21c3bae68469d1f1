"""The Celery application, for `celery -A worker.app`. It reads the STRATMINE_* settings."""

from worker.queue.broker import create_celery_app
from worker.settings import Settings

app = create_celery_app(Settings.from_environment())
