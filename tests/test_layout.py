"""What the design promises of the source."""

import ast
import graphlib
import re
from pathlib import Path

ROOT = Path(__file__).parents[1]
LAYERS = [
    *("common", "expressions", "tracing", "agents", "sim", "control", "saved", "analysis", "logs"),
    *("tasks", "runs", "training", "evaluation", "reports", "paper", "export", "viewer"),
    *("envs", "commands", "__main__"),
]
SOURCES = sorted([*ROOT.glob("quad_mj/**/*.py"), *ROOT.glob("agents/*.py")])
TASKS = {path.stem for path in ROOT.glob("conf/task/*.yaml")}


def nodes(path, *kinds):
    return (node for node in ast.walk(ast.parse(path.read_text())) if isinstance(node, kinds))


def imports(path):
    for node in nodes(path, ast.Import, ast.ImportFrom):
        prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
        yield from (prefix + alias.name for alias in node.names)


def within(*folders):
    return [path for path in SOURCES if set(folders) & set(path.relative_to(ROOT).parts[:-1])]


def module_of(path):
    parts = path.relative_to(ROOT).with_suffix("").parts
    return ".".join(("quad_mj", *parts[parts[0] == "quad_mj" :])).removesuffix(".__init__")


def import_graph():
    """Late imports and those for types count too."""
    paths = {module_of(path): path for path in SOURCES if module_of(path) != "quad_mj"}
    return {
        module: {x if x in paths else x.rpartition(".")[0] for x in imports(path)} & paths.keys()
        for module, path in paths.items()
    }


def test_imports_point_one_way_and_make_no_circle():
    graph = import_graph()
    floor = {module: LAYERS.index(module.split(".")[1]) for module in graph}
    assert not [(a, b) for a, imported in graph.items() for b in imported if floor[b] > floor[a]]
    assert len(list(graphlib.TopologicalSorter(graph).static_order())) == len(graph) > 200


def test_the_top_of_the_package_is_small():
    assert len(list(ROOT.glob("quad_mj/*.py"))) <= 7


def test_only_a_tasks_own_folder_knows_it():
    """The studies and the stored formats are about particular tasks, so they may name them."""
    for path in set(SOURCES) - set(within("rate", "track", "paper", "migrations")):
        for comparison in nodes(path, ast.Compare, ast.MatchValue):
            named = {node.value for node in ast.walk(comparison) if isinstance(node, ast.Constant)}
            assert not named & TASKS, f"{path}:{comparison.lineno}"
        own = ("quad_mj.tasks.rate.", "quad_mj.tasks.track.")
        assert not [name for name in imports(path) if name.startswith(own)], path


def test_nothing_is_patched_and_torch_is_used_through_its_public_names():
    for path in SOURCES:
        assert not re.search(r"\bmock\b|\btorch(\.\w+)*\._[a-z]", path.read_text()), path


def test_no_kernel_calls_code_from_another_file():
    """numba's cache watches only the kernel's own file, so an edit elsewhere would be missed."""
    checked = 0
    for path in SOURCES:
        ours = {name.rpartition(".")[2] for name in imports(path) if name.startswith("quad_mj.")}
        for function in nodes(path, ast.FunctionDef):
            if re.search("kernel|callback|jit", "".join(map(ast.unparse, function.decorator_list))):
                body = (node for statement in function.body for node in ast.walk(statement))
                assert not {node.id for node in body if isinstance(node, ast.Name)} & ours, path
                checked += 1
    assert checked
