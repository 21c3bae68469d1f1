"""The examples of docs/architecture.md: one module and one line add an analysis or a reader."""

import json
import re
import shutil
import subprocess
from pathlib import Path

from tests.live import STRATMINE_COMMAND, Service

ROOT = Path(__file__).parents[1]


def test_the_manuals_analysis_and_reader_reach_every_interface(tmp_path):
    shutil.copytree(ROOT / "mining", tmp_path / "mining")
    manual = (ROOT / "docs/architecture.md").read_text()
    for path, code in re.findall(r"```python\n# (\S+)\n(.*?)```", manual, re.DOTALL):
        (tmp_path / path).write_text(code)
    for line, registry, path in re.findall(r"Add `(.+?)` to `(\w+)` in\s`(\S+)`", manual):
        source = (tmp_path / path).read_text()
        (tmp_path / path).write_text(source.replace(f"{registry} = {{", f"{registry} = {{{line},"))
    (tmp_path / "games").write_text("WORDS ab ba abc")
    service = Service()
    service.environment["PYTHONPATH"] = f"{tmp_path}:{ROOT}"
    with service:
        service.api.upload_dataset("words", (tmp_path / "games").read_bytes())
        assert service.api.run_analysis("words", "size", least=3)["result"] == {"sequences": 1}
        assert "SizeResult" in service.api.get("/openapi.json").json()["components"]["schemas"]
    command = [*STRATMINE_COMMAND, "size", "games", "--least=2", "--format=json"]
    assert json.loads(subprocess.check_output(command, cwd=tmp_path)) == {"sequences": 3}
    assert subprocess.check_output(command[:-1], cwd=tmp_path, text=True).endswith(
        "Sequences: 3.\n"
    )
