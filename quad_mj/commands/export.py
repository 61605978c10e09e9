"""`quad-mj export`."""

import json
from collections.abc import Mapping
from pathlib import Path

from quad_mj import files, folders
from quad_mj.control.controller import Controller
from quad_mj.control.law import GainLaw
from quad_mj.control.rate_pid import RatePid
from quad_mj.errors import QuadError
from quad_mj.export import c, program, stock_mjcf
from quad_mj.runs import Run

Contents = Mapping[str, str | bytes]


def run(controller: str, format: str, layout: str | None, out: Path | None, force: bool) -> None:
    source = Run.find(controller)
    loaded = Controller.load(source.finished_controller)
    if layout and (format == "mjcf" or loaded.policy is None):
        raise QuadError("--layout applies to rate controllers that drive the motors, as c or onnx")
    if format == "mjcf":
        contents: Contents = {"airframe_stock.xml": stock_mjcf.without_plugin(source.mjcf)}
        notes = stock_mjcf.NOTES
    elif loaded.policy is None:
        contents, notes = _gains(loaded, format)
    else:
        traced = program.trace(loaded, layout)
        contents, notes = c.sources(traced) if format == "c" else _onnx(traced), traced.notes

    folder = out or folders.new_folder("export")
    folders.make_way([folder / name for name in contents], force)
    for name, content in contents.items():
        with files.atomic(folder / name) as file:
            file.write(content.encode() if isinstance(content, str) else content)
    print("\n".join(notes))
    print(f"Wrote {', '.join(contents)} in {folder}")


def _onnx(traced: program.Program) -> Contents:
    from quad_mj.export import onnx_model  # onnx is slow to import

    return {"quad_controller.onnx": onnx_model.build(traced)}


def _gains(controller: Controller, format: str) -> tuple[Contents, list[str]]:
    law = controller.law
    assert isinstance(law, GainLaw)
    rows = list(zip(law.gain_names, law.gains.tolist(), law.gain_units, strict=True))
    if isinstance(law, RatePid):
        rows.append(("derivative_filter", float(law.derivative_filter_s), "s"))
    gains = {name: {"value": value, "unit": unit} for name, value, unit in rows}
    contents = {"gains.json": json.dumps(gains, indent=1) + "\n"}
    notes = ["A fixed PID has no network. Its gains are:"]
    notes += [f"  {name:18}{value:10.5g}  {unit}" for name, value, unit in rows]
    return contents | (c.gains_header(gains, law) if format == "c" else {}), notes
