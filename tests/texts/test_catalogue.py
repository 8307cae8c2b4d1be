"""The catalogue is whole in both languages, and has every text that the Python, the handout and the scripts ask for."""

import ast
import json
import re
from collections import Counter
from pathlib import Path

import pytest

import fundpick
from fundpick.answers.statements.queries import ROLES
from fundpick.quant.evaluation.evidence import Verdict
from fundpick.quant.features.cash import CASH_RECORD_FEATURES
from fundpick.quant.market.notes import Note
from fundpick.quant.market.warnings import WarningKind
from fundpick.quant.recipes.recipe import recipe_named
from fundpick.quant.vocabulary import MEASURES, Audience, Criterion, Group
from fundpick.store.jobs import Kind, State
from fundpick.texts import PLACEHOLDER, catalogue

PACKAGE = Path(fundpick.__file__).parent
SCRIPTS = "\n".join(path.read_text("utf-8") for path in (PACKAGE / "web").rglob("*.js") if path.parent.name != "vendor")
FEATURES = [name for features in recipe_named("peer").feature_sets for name in features.names] + ["net_assets"]
FEATURES += CASH_RECORD_FEATURES


def test_every_text_has_both_languages_with_the_same_placeholders():
    def is_whole(texts):
        return (
            set(texts) == {"en", "pt"}
            and all(text.strip() and not re.search("[{}]", PLACEHOLDER.sub("", text)) for text in texts.values())
            and set(PLACEHOLDER.findall(texts["en"])) == set(PLACEHOLDER.findall(texts["pt"]))
        )

    assert [code for code, texts in catalogue().items() if not is_whole(texts)] == []


def test_no_code_is_defined_twice():
    files = (PACKAGE / "texts").glob("*.json")
    codes = Counter(code for file in files for code, _ in json.loads(file.read_bytes(), object_pairs_hook=list))
    assert [code for code, count in codes.items() if count > 1] == []


def python_uses():
    """Yield each call that takes a code, with each expression that the code may be."""
    for path in PACKAGE.rglob("*.py"):
        source = path.read_text("utf-8")
        for call in ast.walk(ast.parse(source)):
            if isinstance(call, ast.Call) and call.args:
                name, code = ast.unparse(call.func), call.args[0]
                if (name == "text" and "from fundpick.texts import" in source) or name.endswith((".of", ".told_as")):
                    for choice in [code.body, code.orelse] if isinstance(code, ast.IfExp) else [code]:
                        yield call, choice


def test_python_asks_only_for_texts_that_exist_and_fills_their_placeholders():
    wrong, checked = [], 0
    for call, code in python_uses():
        if isinstance(code, ast.JoinedStr) and isinstance(start := code.values[0], ast.Constant):
            if not any(known.startswith(start.value) for known in catalogue()):
                wrong.append(ast.unparse(call))
        elif isinstance(code, ast.Constant) and isinstance(code.value, str):
            checked += 1
            given = {keyword.arg for keyword in call.keywords}
            needed = {name for name, _ in PLACEHOLDER.findall(catalogue().get(code.value, {}).get("en", ""))}
            names_its_values = None not in given and len(call.args) == 1
            if code.value not in catalogue() or (names_its_values and needed - given):
                wrong.append(ast.unparse(call))
    assert wrong == []
    assert checked > 50


def script_codes():
    def literals(pattern):
        return re.findall(rf'\b{pattern}\(\s*"([\w.]+)"', SCRIPTS)

    codes = {*literals("text"), *(f"ui.{name}" for name in literals("t"))}
    codes |= {f"ui.{name}.{form}" for name in literals("counted") for form in ("one", "other")}
    codes |= {f"ui.field.{name}" for name in literals("(?:field|menu|own)")}
    for arguments in re.findall(r'\boptions\(([\s\w",]+)\)', SCRIPTS):
        group, *values = re.findall(r'"(\w+)"', arguments)
        codes |= {f"ui.{group}.{value}" for value in values}
    return codes


def test_the_scripts_and_the_handout_ask_only_for_texts_that_exist():
    templates = "".join(path.read_text("utf-8") for path in (PACKAGE / "answers").rglob("*.html"))
    in_handout = set(re.findall(r'\bsay\("([\w.]+)"[,)]', templates))
    assert len(script_codes()) > 300 and len(in_handout) > 10
    assert (script_codes() | in_handout) - set(catalogue()) == set()


def test_the_dashboard_has_no_text_that_it_never_shows():
    built = re.findall(r"`([\w.]+\.)\$\{", SCRIPTS) + [f"{group}." for group in re.findall(r'named\("(\w+)"', SCRIPTS)]
    prefixes = tuple(f"ui.{prefix}" for prefix in built)
    own = {code for code in catalogue() if code.startswith("ui.")}
    assert {code for code in own - script_codes() if not code.startswith(prefixes)} == set()


@pytest.mark.parametrize(
    ("group", "values"),
    [
        ("ui.feature", FEATURES),
        ("ui.meaning", [*FEATURES, *MEASURES]),
        ("ui.measure", MEASURES),
        ("ui.note", Note),
        ("ui.role", ROLES),
        ("handout.group", Group),
        ("ui.audience", Audience),
        ("ui.criterion", Criterion),
        ("ui.job", Kind),
        ("ui.state", State),
        ("ui.verdict", Verdict),
        ("ui.verdict.headline", Verdict),
        ("ui.verdict.ranking", Verdict),
        ("warning", WarningKind),
    ],
)
def test_every_value_that_the_api_gives_has_plain_words(group, values):
    assert [value for value in values if f"{group}.{value}" not in catalogue()] == []


def test_every_step_of_an_update_has_plain_words():
    source = "".join(path.read_text("utf-8") for path in (PACKAGE / "pipeline").rglob("*.py"))
    steps = re.findall(r'progress\(f?"([^"{:]+)[":]', source)
    codes = {"ui.step." + re.sub(r"\W+", "_", step.lower()) for step in steps}
    assert len(codes) > 8
    assert codes - set(catalogue()) == set()
