"""`quad-mj export`."""

import json
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from quad_mj.common import QuadError, files
from quad_mj.control import installing
from quad_mj.export import c, layouts, program, stock_mjcf
from quad_mj.runs import config
from quad_mj.runs.run import Run
from quad_mj.runs.settings import Settings
from quad_mj.sim import Conditions, check_same_layout
from quad_mj.sim.airframe.fit_record import verdict_of

Export = tuple[Mapping[str, str | bytes], list[str]]  # each file's content, and what to print
KEYS = ("lateness_s", "airframe", "airframe.mjcf")


def run(
    controller: str,
    overrides: list[str],
    format: str,
    layout: str | None,
    lateness_s: str | None,
    out: Path | None,
    force: bool,
    trust_code: bool = False,
) -> None:
    changes = config.changes_of(overrides) | ({"lateness_s": lateness_s} if lateness_s else {})
    if odd := changes.keys() - (KEYS if format in ("c", "onnx") else ()):
        raise QuadError(f"{min(odd)} does not apply: c and onnx take only {', '.join(KEYS)}")
    if format == "betaflight-cli":
        contents, lines = _gains(*_flight(controller, trust_code), layout)
    elif format == "mjcf":
        contents, lines = _airframe(Run.find(controller, trust_code), layout)
    else:
        contents, lines = _controller(Run.find(controller, trust_code), format, layout, changes)
    if contents:
        folder = out or files.output_folder(None, "export")
        files.make_way([folder / name for name in contents], force)
        for name, content in contents.items():
            with files.atomic(folder / name) as file:
                file.write(content.encode() if isinstance(content, str) else content)
        lines = [*lines, f"Wrote {', '.join(contents)} in {folder}"]
    print(*lines, sep="\n")


def _airframe(source: Run, layout: str | None) -> Export:
    if layout:
        raise QuadError("--layout applies to controllers, as c or onnx")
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
    if (verdict := verdict_of(mjcf)) and verdict.grade == "poor":
        raise QuadError(f"nothing is exported for a board. {verdict} {verdict.advice}")
    if verdict:
        print(verdict)


def _installed(source: Run, layout: str | None, changes: dict[str, Any]) -> tuple[Any, str]:
    """The controller, told what the changes tell, and the MJCF of the craft that it is for."""
    controller, mjcf = source.controller(), source.mjcf
    layouts.check_runs(controller, layout)
    craft = {key: x for key, x in changes.items() if key != "lateness_s"}
    if layout == "crazyflie" and not craft:
        if getattr(source.settings.task, "any_craft", False):
            craft = {"airframe": files.ASSETS / "crazyflie_2_1/airframe.xml"}
        elif (mass := controller.airframe.mass) > layouts.LAYOUTS[layout]["heaviest_kg"]:
            raise QuadError(f"it was made for {mass:g} kg, which is no Crazyflie: add airframe=")
    if craft:
        mjcf = Settings(config.changed(source.config, craft)).airframe.read()
        airframe = replace(source.conditions, mjcf=mjcf).airframe
        if layout:  # its preflight flies it on that craft
            controller = installing.installed(controller, airframe)
        else:
            controller = installing.made_for("it", controller, airframe)
        check_same_layout("it", controller.airframe, airframe)
    for text in dict.fromkeys([source.mjcf, mjcf]):
        _check_fit(text)
    return installing.told(controller, changes.get("lateness_s")), mjcf


def _preflight(controller: Any, source: Run, mjcf: str, lateness_s: float) -> str:
    from quad_mj.export import preflight  # MuJoCo is slow to import

    conditions = replace(source.conditions, mjcf=mjcf)
    if "pos" in controller.inputs:
        faults = Settings(config.default("task=track")).task.preflight_faults  # type: ignore[attr-defined]
        preflight.refuse(faults(controller, preflight.realistic(conditions), lateness_s))
    else:
        preflight.check(controller, conditions)
    return preflight.PASSED


def _controller(source: Run, format: str, layout: str | None, changes: dict[str, Any]) -> Export:
    controller, mjcf = _installed(source, layout, changes)
    frame = layouts.Frame.of(controller.airframe, layout)
    traced, listed = program.trace(controller, frame), program.fixed_gains(controller)
    lateness_s = installing.lateness_of(controller) or 0.0
    lines = program.notes(controller, traced, frame, lateness_s)
    last_lines = [_preflight(controller, source, mjcf, lateness_s)] if layout else []
    contents: dict[str, str | bytes] = {}
    if format == "c":
        contents |= c.sources(traced, lines, listed)
        if layout:
            adapter, note = c.adapter(traced, controller, frame)
            contents, last_lines = contents | adapter, [*last_lines, note]
    else:
        from quad_mj.export import onnx_model  # onnx is slow to import

        contents["quad_controller.onnx"] = onnx_model.build(traced, lines)
    if listed:
        contents["gains.json"] = json.dumps(listed, indent=1) + "\n"
    return contents, lines + last_lines
