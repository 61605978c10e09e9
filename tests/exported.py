"""Exported C and ONNX as controllers, through their documented interfaces alone."""

import ctypes
import re
import subprocess
import tempfile
from functools import cache
from pathlib import Path

import numpy as np
import onnxruntime

import quad_mj
from quad_mj.commands.main import main

STRICT = ["-std=c99", "-Wall", "-Wextra", "-Werror", "-pedantic", "-Wdouble-promotion", "-O2"]
FAST_MATH = ["-O3", "-ffast-math"]
SHIPPED = sorted(
    path.parent.relative_to(path.parents[2]).as_posix()
    for path in Path(__file__).parents[1].glob("assets/controllers/*/*/controller.json")
    if not path.parent.name.startswith("mpc")  # it calls a solver
)


class Onnx:
    def __init__(self, folder):
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        self.session = onnxruntime.InferenceSession(Path(folder, "quad_controller.onnx"), options)
        self.shapes = {each.name: each.shape[1:] for each in self.session.get_inputs()}
        self.inputs = tuple(name for name in self.shapes if name != "memory")

    def reset(self, count):
        self.memory = np.zeros((count, *self.shapes["memory"]), np.float32)

    def __call__(self, **given):
        feed = {name: np.float32(given[name]).reshape(-1, *self.shapes[name]) for name in given}
        outputs = self.session.run(["throttle", "next_memory"], feed | {"memory": self.memory})
        throttle, self.memory = outputs
        return throttle.astype(float)


class C:
    def __init__(self, folder, *flags):
        source, binary = Path(folder, "quad_controller.c"), Path(folder, "built")
        subprocess.run(["cc", *STRICT, *flags, "-fPIC", "-c", source, "-o", binary], check=True)
        # Linking with -ffast-math would flush this whole process's subnormal numbers to zero.
        with tempfile.NamedTemporaryFile(suffix=".so", dir=folder, delete=False) as library:
            subprocess.run(["cc", "-shared", binary, "-o", library.name, "-lm"], check=True)
        self.library = ctypes.CDLL(library.name)
        header = Path(folder, "quad_controller.h").read_text()
        self.size = int(re.search(r"float memory\[(\d+)\]", header)[1])
        parameters = re.findall(r"(const )?float (\w+)", header.split("quad_controller_step")[1])
        self.is_array = {name: bool(const) for const, name in parameters[:-1]}
        self.inputs = tuple(self.is_array)
        kinds = [ctypes.c_void_p if const else ctypes.c_float for const in self.is_array.values()]
        self.library.quad_controller_step.argtypes = [ctypes.c_void_p, *kinds, ctypes.c_void_p]

    def reset(self, count):
        self.memory = np.full((count, self.size), np.nan, np.float32)
        for row in self.memory:
            self.library.quad_controller_reset(ctypes.c_void_p(row.ctypes.data))

    def __call__(self, **given):
        throttle = np.zeros((len(self.memory), 4), np.float32)
        arrays = [np.ascontiguousarray(given[name], np.float32) for name in self.inputs]
        columns = [
            rows(array) if is_array else array.tolist()
            for array, is_array in zip(arrays, self.is_array.values(), strict=True)
        ]
        for arguments in zip(rows(self.memory), *columns, rows(throttle), strict=True):
            self.library.quad_controller_step(*arguments)
        return throttle.astype(float)


def rows(array):
    start, step = array.ctypes.data, array[0].nbytes
    return range(start, start + array.nbytes, step)


def exported(name, kind, *words):
    """`kind` is python, c, fast_c or onnx."""
    loaded = quad_mj.load_controller(name)
    if kind == "python":
        return loaded
    with tempfile.TemporaryDirectory() as folder:
        form = kind.removeprefix("fast_")
        assert main(["export", str(name), "--format", form, "--out", folder, *words]) == 0
        controller = built(folder, kind)
    for attribute in ("task", "dt", "preview_s", "airframe"):
        setattr(controller, attribute, getattr(loaded, attribute))
    return controller


def built(folder, kind):
    return Onnx(folder) if kind == "onnx" else C(folder, *FAST_MATH * (kind == "fast_c"))


shipped = cache(exported)


def wandering(controller, ticks, crafts, seed=0):
    """Smooth, plausible inputs for each tick, with the crafts from calm to wild."""
    rng, shapes = np.random.default_rng(seed), {"quat": (4,), "rotor_speed": (4,)}
    shapes |= {"collective": (), "ref_yaw": (), "ref_ahead": (len(controller.preview_s), 3)}
    inputs = {}
    for name in controller.inputs:
        shape = (*shapes.get(name, (3,)), crafts)
        angle = rng.uniform(0, 7, shape) + np.multiply.outer(
            np.arange(ticks) / 100, rng.uniform(0, 3, shape)
        )
        wave = np.moveaxis(np.sin(angle) * np.geomspace(0.02, 1, crafts), -1, 1)
        if name == "quat":
            wave = wave + np.array([1.5, 0, 0, 0])
            wave /= np.linalg.norm(wave, axis=-1, keepdims=True)
        inputs[name] = 0.5 + 0.45 * wave if name in ("collective", "rotor_speed") else wave
    return [{name: x[tick].copy() for name, x in inputs.items()} for tick in range(ticks)]


def flown(controller, samples):
    """(ticks, crafts, 4) throttles, from a fresh start."""
    controller.reset(len(next(iter(samples[0].values()))))
    return np.array([controller(**sample) for sample in samples])
