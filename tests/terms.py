"""A user's terms, networks and tasks, sound and faulty, for tests to name as `terms:mass`."""

import torch
from torch import nn

import quad_mj
from quad_mj.tasks.rate.flight import FlightTask


def speeds(inputs):
    return inputs.rotor_speed[:, :2] - inputs.airframe.hover_speed


def mass(step):
    return step.craft.mass


def late(step):
    return step.tick >= 3


def not_boolean(step):
    return step.distance


def centred(inputs):
    return inputs.gyro - inputs.gyro.mean(axis=0)


def unknown(inputs):
    return inputs.lidar


def counting(inputs, calls=[]):  # noqa: B006
    calls.append(0)
    return inputs.gyro


class Lstm(nn.Module):
    def __init__(self, inputs, outputs, hidden, bias, memory):
        super().__init__()
        self.cell, self.last = nn.LSTMCell(inputs, memory // 2), nn.Linear(memory // 2, outputs)

    def forward(self, x, memory):
        hidden, kept = self.cell(x, memory.chunk(2, 1))
        return 0.01 * self.last(hidden), torch.cat([hidden, kept], 1)


class Stateful(nn.Linear):
    def __init__(self, inputs, outputs, hidden, bias):
        super().__init__(inputs, outputs)
        self.last = 0.0

    def forward(self, x):
        self.last = self.last / 2 + x.detach().mean()
        return super().forward(x)


class Spinning(quad_mj.TrackTask):
    def start_episodes(self, fleet, ids):
        super().start_episodes(fleet, ids)
        fleet.sim.rate[ids, 2] = 1.0


class SpinningRates(quad_mj.RateTask):
    def start_episodes(self, fleet, ids):
        super().start_episodes(fleet, ids)
        fleet.sim.rate[ids, 2] = 1.0


class SpinningSpiral(quad_mj.SpiralTask):
    def start_episodes(self, fleet, ids):
        super().start_episodes(fleet, ids)
        fleet.sim.rate[ids, 2] = 1.0


class SpinningFlight(FlightTask):
    def start_episodes(self, fleet, ids):
        super().start_episodes(fleet, ids)
        fleet.sim.rate[ids, 2] = 1.0
