"""Which package may import which."""

import ast
from pathlib import Path

import pytest

MAY_IMPORT = {
    "models": set(),
    "toolkit": {"models"},
    "policies": {"models", "toolkit"},
    "transfer": {"models", "toolkit"},
    "report": set(),
    "workflows": {"models", "toolkit", "policies", "transfer", "report"},
    "cli": {"workflows"},
}


def imported(file):
    for node in ast.walk(ast.parse(file.read_text("utf-8"))):
        if isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}" for alias in node.names)
        elif isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)


@pytest.mark.parametrize("package", MAY_IMPORT)
def test_imports_follow_the_layers(package):
    files = list(Path("pliant", package).rglob("*.py"))
    assert len(files) > 1
    for file in files:
        used = {name.split(".")[1] for name in imported(file) if name.startswith("pliant.")}
        assert used & set(MAY_IMPORT) <= MAY_IMPORT[package] | {package}, file
