import ast
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
LAYERS = [
    "sim",
    "control",
    "tasks",
    "analysis",
    "training",
    "paper",
    "export",
    "viewer",
    "commands",
]
SOURCES = sorted([*ROOT.glob("quad_mj/*/*.py"), *ROOT.glob("agents/*.py")])


def imports(path):
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


@pytest.mark.parametrize("layer", [*LAYERS, "agents"])
def test_imports_point_one_way(layer):
    above = LAYERS[LAYERS.index(layer) + 1 :] if layer in LAYERS else LAYERS
    banned = [f"quad_mj.{name}." for name in above] + ["hydra", "omegaconf"] * (layer != "commands")
    paths = [path for path in SOURCES if path.parent.name == layer]
    found = {name for path in paths for name in imports(path) if name.startswith(tuple(banned))}
    assert paths and found <= {"quad_mj.viewer.env.EnvRenderer"}  # Gymnasium's render(), lazily
