"""`quad-mj export`."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from quad_mj import files, folders
from quad_mj.errors import QuadError
from quad_mj.export import betaflight_c, c, gains, program, stock_mjcf
from quad_mj.export.layouts import Frame
from quad_mj.export.notes import notes
from quad_mj.runs import Run

Export = tuple[Mapping[str, str | bytes], list[str]]  # each file's content, and what to print


def run(
    controller: str,
    format: str,
    layout: str | None,
    out: Path | None,
    force: bool,
    trust_code: bool = False,
) -> None:
    source = Run.find(controller, trust_code)
    if format == "mjcf":
        contents, lines = _airframe(source, layout)
    elif format == "betaflight-cli":
        contents, lines = _gains(source, layout)
    else:
        contents, lines = _controller(source, format, layout)

    folder = out or folders.new_folder("export")
    folders.make_way([folder / name for name in contents], force)
    for name, content in contents.items():
        with files.atomic(folder / name) as file:
            file.write(content.encode() if isinstance(content, str) else content)
    print("\n".join(lines))
    print(f"Wrote {', '.join(contents)} in {folder}")


def _airframe(source: Run, layout: str | None) -> Export:
    if layout:
        raise QuadError("--layout applies to rate controllers, as c or onnx")
    return {"airframe_stock.xml": stock_mjcf.without_plugin(source.mjcf)}, stock_mjcf.NOTES


def _gains(source: Run, layout: str | None) -> Export:
    from quad_mj.export import betaflight_cli, preflight  # MuJoCo is slow to import

    if layout not in (None, "betaflight"):
        raise QuadError(f"--layout {layout} does not go with --format betaflight-cli")
    text = betaflight_cli.lines(source)
    return {"betaflight_cli.txt": text}, [text, preflight.PASSED]


def _preflight(controller: Any, source: Run) -> str:
    from quad_mj.export import preflight  # MuJoCo is slow to import

    preflight.check(controller, source.conditions)
    return preflight.PASSED


def _controller(source: Run, format: str, layout: str | None) -> Export:
    controller = source.controller()
    if layout and "pos" in controller.inputs:
        raise QuadError("--layout applies to rate controllers, and this one is for free flight")
    frame = Frame.of(controller.airframe, layout)
    traced, listed = program.trace(controller, frame), gains.listed(controller)
    lines = notes(controller, traced, frame)
    last_lines = [_preflight(controller, source)] if layout else []
    contents: dict[str, str | bytes] = {}
    if format == "c":
        contents |= c.sources(traced, lines, listed)
        if layout == "betaflight":
            contents |= (adapter := betaflight_c.sources(traced, controller.airframe))
            last_lines.append(betaflight_c.note(adapter))
    else:
        from quad_mj.export import onnx_model  # onnx is slow to import

        contents["quad_controller.onnx"] = onnx_model.build(traced, lines)
    if listed:
        contents["gains.json"] = json.dumps(listed, indent=1) + "\n"
    return contents, lines + gains.notes(listed) + last_lines
