"""C compiled for a Cortex-M4F, and run in the Unicorn emulator to count its instructions."""

import subprocess
from functools import cache
from pathlib import Path

import numpy as np
from unicorn import UC_ARCH_ARM, UC_HOOK_BLOCK, UC_MODE_MCLASS, UC_MODE_THUMB, Uc, arm_const

COMPILER = (
    "arm-none-eabi-gcc -std=c99 -Wall -Wextra -Werror -O2 -mcpu=cortex-m4 -mthumb "
    "-mfpu=fpv4-sp-d16 -mfloat-abi=hard -fstack-usage -nostartfiles --specs=nano.specs"
)
FLASH, RAM, SIZE = 0x8000, 0x20000000, 0x100000
RETURN = FLASH + SIZE - 4
THUMB = 1  # the lowest bit of an address to jump to
REGISTERS = 4  # for pointers; any more go on the stack
UNTOUCHED, DEEPEST = b"\xa5", 0x4000  # what fills the stack beforehand, and how far down
FIRST_WIDE_HALFWORD = 0xE800  # from here up, a halfword begins a 32-bit instruction


class CortexM4:
    """Calls the function `entry` of the C files in `folder`."""

    def __init__(self, folder: Path, entry: str, *sources: str) -> None:
        def output(command: str) -> str:
            return subprocess.check_output(command.split(), cwd=folder, text=True)

        output(f"{COMPILER} {' '.join(sources)} -Wl,-e,{entry},-Ttext={FLASH:#x} -lm -o arm")
        output("arm-none-eabi-objcopy -O binary arm arm.bin")
        text, data, *_ = output("arm-none-eabi-size arm").splitlines()[1].split()
        frames = [line for path in folder.glob("*.su") for line in path.read_text().splitlines()]
        symbols = [line.split() for line in output("arm-none-eabi-nm arm").splitlines()]
        self.flash_bytes = int(text) + int(data)
        self._frame_bytes = sum(int(frame.split("\t")[1]) for frame in frames)
        self.entry = next(int(words[0], 16) for words in symbols if words[-1] == entry)

        self.cpu = Uc(UC_ARCH_ARM, UC_MODE_THUMB | UC_MODE_MCLASS)
        self.cpu.ctl_set_cpu_model(arm_const.UC_CPU_ARM_CORTEX_M4)
        self.cpu.mem_map(FLASH, SIZE)
        self.cpu.mem_map(RAM, SIZE)
        self.cpu.mem_write(FLASH, (folder / "arm.bin").read_bytes())
        self._top = RAM + SIZE - 0x100
        self.cpu.mem_write(self._top - DEEPEST, UNTOUCHED * DEEPEST)
        self._blocks: list[int] = []
        counted = cache(self._instructions_in)
        self.cpu.hook_add(
            UC_HOOK_BLOCK, lambda _, address, size, __: self._blocks.append(counted(address, size))
        )

    @property
    def stack_bytes(self) -> int:
        """All of its frames together or, if that is more, the deepest that its calls have gone."""
        below = self.cpu.mem_read(self._top - DEEPEST, DEEPEST)
        return max(self._frame_bytes, len(below.lstrip(UNTOUCHED)))

    def call(self, *arguments: np.ndarray | float) -> int:
        """Gives the instructions that it took. It takes floats and float32 arrays."""
        cpu, arrays = self.cpu, [x for x in arguments if isinstance(x, np.ndarray)]
        floats = np.array([x for x in arguments if not isinstance(x, np.ndarray)], np.float32)
        addresses = (RAM + np.cumsum([0, *(x.nbytes for x in arrays)])).tolist()
        for array, address in zip(arrays, addresses, strict=False):
            cpu.mem_write(address, array.tobytes())
        for index, address in enumerate(addresses[:REGISTERS]):
            cpu.reg_write(getattr(arm_const, f"UC_ARM_REG_R{index}"), address)
        cpu.mem_write(self._top, np.array(addresses[REGISTERS:], "<u4").tobytes())
        for index, bits in enumerate(floats.view(np.uint32).tolist()):
            cpu.reg_write(getattr(arm_const, f"UC_ARM_REG_S{index}"), bits)
        cpu.reg_write(arm_const.UC_ARM_REG_SP, self._top)
        cpu.reg_write(arm_const.UC_ARM_REG_LR, RETURN | THUMB)
        self._blocks.clear()
        cpu.emu_start(self.entry | THUMB, RETURN)
        for array, address in zip(arrays, addresses, strict=False):
            array.flat[:] = np.frombuffer(cpu.mem_read(address, array.nbytes), np.float32)
        return sum(self._blocks)

    def _instructions_in(self, address: int, size: int) -> int:
        """Those whose condition fails count too, since they take a cycle."""
        halfwords, position, count = np.frombuffer(self.cpu.mem_read(address, size), "<u2"), 0, 0
        while position < len(halfwords):
            position += 2 if halfwords[position] >= FIRST_WIDE_HALFWORD else 1
            count += 1
        return count
