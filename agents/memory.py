"""Applying an actor to each part of an observation, and actors that have memory."""

import torch
from torch import Tensor, nn

PATIENCE = (-1.0, 4.0)  # the first biases of the update gates: from one step to about fifty


class Recurrent(nn.Module):
    """`cell(x, memory)` gives the output and the next memory, each with a row for each part."""

    def __init__(self, cell: nn.Module, units: int) -> None:
        super().__init__()
        self.cell, self.units = cell, units

    def forward(self, joined: Tensor) -> Tensor:
        """As it is saved: with the memory after the input, and after the output."""
        return torch.cat(self.cell(joined[:, : -self.units], joined[:, -self.units :]), 1)


class Gru(nn.Module):
    """A gated recurrent unit (Cho et al., 2014), whose state `head` sees beside the input."""

    def __init__(self, head: nn.Module, inputs: int, units: int) -> None:
        super().__init__()
        self.head = head
        self.cell = nn.GRUCell(inputs, units)
        with torch.no_grad():
            self.cell.bias_ih.zero_(), self.cell.bias_hh.zero_()
            self.cell.bias_hh[units : 2 * units] = torch.linspace(*PATIENCE, units)

    def forward(self, x: Tensor, memory: Tensor) -> tuple[Tensor, Tensor]:
        memory = self.cell(x, memory)
        return self.head(torch.cat([x, memory], 1)), memory


def by_part(network: nn.Module, observation: Tensor, parts: int) -> Tensor:
    """One network applied to each part: (rows, parts × inputs) to (rows, parts × outputs)."""
    rows = observation.shape[0]
    return network(observation.reshape(rows * parts, -1)).reshape(rows, -1)


def recall(
    network: nn.Module, observation: Tensor, memory: Tensor, parts: int
) -> tuple[Tensor, Tensor]:
    """The same, and the next memory, (rows, parts × units). That is empty for a plain network."""
    if not isinstance(network, Recurrent):
        return by_part(network, observation, parts), memory
    rows = observation.shape[0]
    output, memory = network.cell(*(x.reshape(rows * parts, -1) for x in (observation, memory)))
    return output.reshape(rows, -1), memory.reshape(rows, -1)
