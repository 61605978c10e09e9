"""`quad-mj export`."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from quad_mj.common import QuadError, files
from quad_mj.export import c, program, stock_mjcf
from quad_mj.export.layouts import Frame
from quad_mj.runs import config
from quad_mj.runs.run import Run
from quad_mj.runs.settings import Settings
from quad_mj.sim import Conditions

Export = tuple[Mapping[str, str | bytes], list[str]]  # each file's content, and what to print


def run(
    controller: str,
    format: str,
    layout: str | None,
    out: Path | None,
    force: bool,
    trust_code: bool = False,
) -> None:
    if format == "betaflight-cli":
        contents, lines = _gains(*_flight(controller, trust_code), layout)
    elif format == "mjcf":
        contents, lines = _airframe(Run.find(controller, trust_code), layout)
    else:
        contents, lines = _controller(Run.find(controller, trust_code), format, layout)
    if not contents:
        print(*lines, sep="\n")
        return

    folder = out or files.new_folder("export")
    files.make_way([folder / name for name in contents], force)
    for name, content in contents.items():
        with files.atomic(folder / name) as file:
            file.write(content.encode() if isinstance(content, str) else content)
    print("\n".join(lines))
    print(f"Wrote {', '.join(contents)} in {folder}")


def _airframe(source: Run, layout: str | None) -> Export:
    if layout:
        raise QuadError("--layout applies to rate controllers, as c or onnx")
    return {"airframe_stock.xml": stock_mjcf.without_plugin(source.mjcf)}, stock_mjcf.NOTES


def _flight(name: str, trust_code: bool) -> tuple[Any, Conditions]:
    """Gains need only an airframe, so its file, or the folder of a fit, serves as well as a run."""
    path = Path(name).expanduser()
    file = path / "airframe.xml" if (path / "fit.json").is_file() else path
    if file.suffix == ".xml":
        own = Settings(config.changed(config.default("agent=betaflight_tuned"), {"airframe": file}))
        return own.task, Conditions(own.airframe.read(), own.imu, own.world)
    source = Run.find(name, trust_code)
    if not hasattr(source.settings.task, "modest_step") or source.config["agent"].get("set"):
        raise QuadError(
            f"{source.path} gives no gains to paste: name an airframe's file, or a run of "
            "agent=betaflight_tuned or experiment=flight"
        )
    return source.settings.task, source.conditions


def _gains(task: Any, conditions: Conditions, layout: str | None) -> Export:
    from quad_mj.export import betaflight_cli, preflight  # MuJoCo is slow to import

    if layout not in (None, "betaflight"):
        raise QuadError(f"--layout {layout} does not go with --format betaflight-cli")
    _check_fit(conditions.mjcf)
    print("Searching for a modest step from the flown gains…", flush=True)
    is_worth_it, text = betaflight_cli.advice(task, conditions)
    if not is_worth_it:
        return {}, [text, "Nothing is written."]
    return {"betaflight_cli.txt": text}, [text, preflight.PASSED]


def _check_fit(mjcf: str) -> None:
    from quad_mj.sim.airframe.fit_record import verdict_of  # MuJoCo is slow to import

    if (verdict := verdict_of(mjcf)) and verdict.grade == "poor":
        raise QuadError(f"nothing is exported for a board. {verdict} {verdict.advice}")
    if verdict:
        print(verdict)


def _preflight(controller: Any, source: Run) -> str:
    from quad_mj.export import preflight  # MuJoCo is slow to import

    preflight.check(controller, source.conditions)
    return preflight.PASSED


def _controller(source: Run, format: str, layout: str | None) -> Export:
    _check_fit(source.mjcf)
    controller = source.controller()
    if layout and "pos" in controller.inputs:
        raise QuadError("--layout applies to rate controllers, and this one is for free flight")
    frame = Frame.of(controller.airframe, layout)
    traced, listed = program.trace(controller, frame), program.fixed_gains(controller)
    lines = program.notes(controller, traced, frame)
    last_lines = [_preflight(controller, source)] if layout else []
    contents: dict[str, str | bytes] = {}
    if format == "c":
        contents |= c.sources(traced, lines, listed)
        if layout == "betaflight":
            adapter, note = c.betaflight_adapter(traced, controller.airframe)
            contents, last_lines = contents | adapter, [*last_lines, note]
    else:
        from quad_mj.export import onnx_model  # onnx is slow to import

        contents["quad_controller.onnx"] = onnx_model.build(traced, lines)
    if listed:
        contents["gains.json"] = json.dumps(listed, indent=1) + "\n"
    return contents, lines + program.gain_notes(listed) + last_lines
