"""The viewer's clock, and the keys that move it."""

from dataclasses import dataclass

# GLFW's key codes. Letters are left to MuJoCo's viewer, which binds most of them.
SPACE, ENTER, RIGHT, LEFT, DOWN, UP, PAGE_UP, PAGE_DOWN, HOME = 32, 257, *range(262, 269)
KEYS = {
    "Space": "pause",
    "Left, Right": "single step",
    "Down, Up": "slower, faster",
    "PgUp, PgDn": "seek",
    "Home": "restart",
    "Enter": "follow, or see it all",
}
SPEED_RANGE = (1 / 1024, 16)


@dataclass
class Playback:
    dt: float
    start: float
    end: float  # where it loops; a live flight has none
    speed: float = 1.0
    paused: bool = False
    following: bool = True

    def __post_init__(self) -> None:
        self.time = self.start

    def advance(self, seconds: float) -> None:
        if not self.paused:
            self.time += seconds * self.speed
            self.time = self.start if self.time > self.end else self.time

    def press(self, key: int) -> None:
        if key == SPACE:
            self.paused = not self.paused
        elif key in (LEFT, RIGHT):
            self.paused = True
            self._seek((round(self.time / self.dt) + (1 if key == RIGHT else -1)) * self.dt)
        elif key in (DOWN, UP):
            speed = self.speed * (2 if key == UP else 0.5)
            self.speed = min(max(speed, SPEED_RANGE[0]), SPEED_RANGE[1])
        elif key in (PAGE_UP, PAGE_DOWN):
            jump = min((self.end - self.start) / 10, 3)
            self._seek(self.time + (jump if key == PAGE_DOWN else -jump))
        elif key == HOME:
            self._seek(self.start)
        elif key == ENTER:
            self.following = not self.following

    @property
    def caption(self) -> str:
        return "paused" if self.paused else f"x{self.speed:.3g}"

    def _seek(self, time: float) -> None:
        self.time = min(max(time, self.start), self.end)
