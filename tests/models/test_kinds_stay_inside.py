"""Nothing outside `gwcatdb/models/` asks a model's kind. It may ask what a model gives, or what it can do."""

import ast
import re

import pytest

from gwcatdb.domain.methods import CLASSIFIERS, KINDS
from tests.support import ROOT

PACKAGE = ROOT / "gwcatdb"
#: The lines that say what each kind gives and can do.
TABLE = PACKAGE / "domain/methods.py"
NAMES = "|".join([*KINDS, *CLASSIFIERS])
#: The settings that hold a kind's name, or stand for it.
SETTING = r"\b(classifier|printed_kind|kind\.(printed|code|precedence))\b"
FLAG = rf"\.is_({NAMES}|classifier)\b"
#: `evaluate` and `drift` are about classifiers, and so may import from that package. No code needs the others.
KIND_MODULE = rf"gwcatdb\.models\.({'|'.join(KINDS)}|\w+\.kind)\b"


def asks_by_name(sides):
    """Whether a comparison sets a model's kind against a fixed one. Two versions may be compared with each other."""
    is_fixed = any(re.search(rf"'({NAMES})'|\b[A-Z_]{{3,}}\b", side) for side in sides)
    if is_fixed and any(re.search(SETTING, side) for side in sides):
        return True
    # A kind with no recipe or feature set stores its own name as those.
    is_named = any(re.search(rf"'({'|'.join(KINDS)})'", side) for side in sides)
    return is_named and any(re.search(r"\b(recipe|features)\b", side) for side in sides)


def questions_in_code(text):
    nodes = list(ast.walk(ast.parse(text)))
    imports = [node for node in nodes if isinstance(node, ast.ImportFrom) and node.module.startswith("gwcatdb.models")]
    of_models = {name.asname or name.name for node in imports for name in node.names}
    for node in nodes:
        match node:
            case ast.Attribute(attr=name):
                asks = re.match(FLAG, f".{name}")
            case ast.ImportFrom(module="gwcatdb.domain.methods", names=names):
                asks = any(name.name.lower() in (*KINDS, "kinds") for name in names)
            case ast.Import() | ast.ImportFrom():
                asks = re.search(KIND_MODULE, ast.unparse(node).replace(" import ", "."))
            case ast.Compare(left=left, comparators=others):
                asks = asks_by_name([ast.unparse(side) for side in (left, *others)])
            case ast.Match(subject=subject):
                asks = re.search(SETTING, ast.unparse(subject))
            case ast.Call(func=ast.Name(id="isinstance" | "issubclass"), args=[_, classes]):
                asks = of_models.intersection(re.findall(r"\w+", ast.unparse(classes)))
            case _:
                asks = False
        if asks:
            yield node.lineno


def questions_in_template(text):
    compared = rf"{SETTING}\W*(=|<>|!=|\bIN\b|\bin\b|\bnot in\b|\beq\b|\bequalto\b)\W*\b({NAMES})\b"
    by_recipe = rf"\b(recipe|features)\W*(==|!=)\W*({'|'.join(KINDS)})\b"
    for number, line in enumerate(text.splitlines(), start=1):
        if re.search("|".join([FLAG, compared, by_recipe]), line):
            yield number


def test_no_source_file_asks():
    files = [file for file in PACKAGE.rglob("*.py") if PACKAGE / "models" not in file.parents and file != TABLE]
    assert len(files) > 100
    found = [f"{file.relative_to(ROOT)}:{line}" for file in files for line in questions_in_code(file.read_text())]
    assert not found, "\n".join(sorted(found))


def test_no_template_or_view_asks():
    files = [file for file in (ROOT / "reports").rglob("*") if file.suffix in (".html", ".tex", ".js")]
    files += PACKAGE.rglob("*.sql")
    assert len(files) > 10
    found = [f"{file.relative_to(ROOT)}:{line}" for file in files for line in questions_in_template(file.read_text())]
    assert not found, "\n".join(sorted(found))


@pytest.mark.parametrize(
    ("code", "asks"),
    [
        ("version.settings.is_supplied", True),
        ("settings.classifier == 'combined'", True),
        ("model['classifier'] not in ('knn', 'lr')", True),
        ("settings.classifier in CLASSIFIERS", True),
        ("version.recipe == 'supplied'", True),
        ("from gwcatdb.domain.methods import KINDS", True),
        ("from gwcatdb.models.combined.model import Combiner", True),
        ("from gwcatdb.models.classifiers.explanation import Explanations\nisinstance(found, Explanations)", True),
        ("old.classifier != new.classifier", False),
        ("version.name == 'combined'", False),
        ("version.gives('confidence') and version.can_run", False),
    ],
)
def test_what_counts_as_asking_in_code(code, asks):
    assert any(questions_in_code(code)) == asks


@pytest.mark.parametrize(
    ("template", "asks"),
    [
        ("{% if settings.is_combined %}", True),
        ('{% if score.classifier == "combined" %}', True),
        ("AND shown.classifier = 'combined'", True),
        ('{{ versions | selectattr("settings.classifier", "eq", "supplied") }}', True),
        ('{% set is_combined = shown | rejectattr("combined_p_astro", "none") | list %}', False),
    ],
)
def test_what_counts_as_asking_in_a_template(template, asks):
    assert any(questions_in_template(template)) == asks
