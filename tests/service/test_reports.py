"""Reports over HTTP. tests/reports covers their content."""

from mining.io import synthetic

LOG = synthetic.generate_event_log(300).replace(b"High Pass", b"<b>@everyone")


def test_an_analysis_and_its_export_give_the_same_report(api, name):
    api.upload_dataset(name, LOG)
    job = api.run_analysis(name, "matchups", by="map")
    for format, media_type in {"markdown": "text/markdown", "html": "text/html"}.items():
        response = api.post(f"/v1/datasets/{name}/matchups?format={format}", json={"by": "map"})
        assert response.headers["Content-Type"] == f"{media_type}; charset=utf-8"
        assert response.headers["Content-Security-Policy"] == (
            "sandbox; default-src 'none'; style-src 'unsafe-inline'"
        )
        assert "everyone" in response.text
        assert "<b>" not in response.text
        assert api.get(f"/v1/jobs/{job['id']}/export?format={format}").text == response.text
    response = api.get(f"/v1/datasets/{name}/players/Kaka/patterns?format=markdown&wait=120")
    assert response.text.startswith("## Scouting report: Kaka\n")


def test_a_mining_jobs_report_pages_and_outlives_its_dataset(api, name):
    api.upload_dataset(name, LOG)
    job = api.mine_patterns(dataset=name, top=30)
    path = f"/v1/jobs/{job['id']}/export?format=markdown&offset=10&limit=5"
    report = api.get(path).text
    assert "number 11 of 30 patterns" in report
    assert "… and 15 more rows." in report
    assert "@" not in report
    api.delete(f"/v1/datasets/{name}")
    assert "number 11 of 30 patterns" in api.get(path).text
