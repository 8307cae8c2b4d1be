import json
import os
import subprocess
import sys
from pathlib import Path

from tests.running import ADMIN, serving

ROOT = Path(__file__).parents[2]


def test_the_committed_contract_is_the_served_one(settings):
    """After a change to the API, run this with REWRITE_OPENAPI=1 and commit the difference."""
    with serving(settings) as client:
        served = client.get("/openapi.json").json()
    if os.environ.get("REWRITE_OPENAPI"):
        (ROOT / "openapi.json").write_text(json.dumps(served, indent=1, ensure_ascii=False) + "\n")
    assert json.loads((ROOT / "openapi.json").read_text()) == served

    operations = [operation for path in served["paths"].values() for operation in path.values()]
    assert len({operation["operationId"] for operation in operations if operation["description"]}) == len(operations)
    assert all(parameter["description"] for operation in operations for parameter in operation.get("parameters", []))


def test_schemathesis_finds_nothing(new_mixed, tmp_path):
    with new_mixed(admin_token="sesame") as settings, serving(settings) as client:
        line = [Path(sys.executable).with_name("schemathesis"), "--config-file", ROOT / "schemathesis.toml"]
        line += ["run", client.base_url.join("openapi.json")]
        line += ["--checks", "all", "--phases", "examples,fuzzing", "--max-examples", 10, "--seed", 1]
        line += ["--header", f"Authorization: {ADMIN['Authorization']}"]
        ended = subprocess.run(list(map(str, line)), cwd=tmp_path, capture_output=True, text=True)
    assert ended.returncode == 0, ended.stdout
