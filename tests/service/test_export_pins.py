"""An export finishes from the version that it began with."""

import time

from service.api.app import create_app
from tests.live import override_redis_config
from tests.service.payloads import make_log
from worker.settings import Settings
from worker.storage.pins import list_pinned_manifests, pin_manifest


def test_an_export_survives_replacement_and_deletion(service, api, name, sample_log):
    api.upload_dataset(name, sample_log)
    path = f"/v1/datasets/{name}/export?format=csv"
    expected = api.get(path).content
    app = create_app(Settings(redis_url=service.redis_url, storage=service.storage))
    # The view has returned, but the body has not been read.
    with app.test_request_context(path):
        response = app.full_dispatch_request()
    api.upload_dataset(name, make_log("a"))
    assert api.delete(f"/v1/datasets/{name}").status_code == 204
    assert b"".join(response.response) == expected
    response.close()
    assert name not in dict(list_pinned_manifests(service.redis))


def test_a_pin_is_renewed_in_a_full_redis_and_released_on_exit(service, name):
    redis = service.redis
    with override_redis_config(redis, "maxmemory", 1), pin_manifest(redis, name, 7, ttl_seconds=1):
        time.sleep(2.1)
        assert (name, 7) in list_pinned_manifests(redis)
    assert (name, 7) not in list_pinned_manifests(redis)
