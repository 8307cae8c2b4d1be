"""Runs the examples in the README and the manual, as they are written."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from fundpick.simulator import stand_in
from tests.running import process_options, serving, sql

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
# These install, take hours, or need other markets' data.
SET_UP = re.compile(r"^(docker|make|npm|npx|git|.*pip |.*python -m benchmarks|.* --benchmark )", re.MULTILINE)
CURL = 'curl() { command curl --silent --show-error --fail-with-body --noproxy "*" "$@"; }\n'


def examples(page):
    blocks = re.findall(r"^```(sh|python|sql)\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE)
    return [(language, code) for language, code in blocks if not SET_UP.search(code)]


@pytest.mark.parametrize("page", [page for page in PAGES if examples(page)], ids=lambda page: page.name)
def test_examples_run(page, request):
    fixtures = ("new_mixed", "mixed_folder") if page.name.startswith("tutorial") else ("new_populated", "market_folder")
    new_store, market_folder = map(request.getfixturevalue, fixtures)
    with stand_in(market_folder) as sources, new_store(**sources.urls) as settings, serving(settings) as client:
        folder = settings.data_dir
        shutil.copytree(market_folder / "series", folder / "downloads")
        for name in ("inf_diario_fi_202409.zip", "cdi.csv"):
            shutil.copy(next(market_folder.rglob(name)), folder)
        options = process_options(settings)
        options["env"] |= {"HOME": str(folder), "PATH": f"{Path(sys.executable).parent}:{options['env']['PATH']}"}
        for language, code in examples(page):
            code = code.replace("http://127.0.0.1:8000", str(client.base_url).rstrip("/"))
            if language == "sql":
                sql(settings, code)
                continue
            line = ["bash", "-ec", CURL + code] if language == "sh" else [sys.executable, "-c", code]
            ended = subprocess.run(line, capture_output=True, **options)
            assert (ended.returncode, bool(ended.stdout)) == (0, True), code + ended.stdout + ended.stderr


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        linked = page.parent / target if target else page
        assert linked.exists()
        if anchor:
            assert anchor in [
                title.lower().replace(" ", "-") for title in re.findall("^#+ (.*)", linked.read_text(), re.M)
            ]
