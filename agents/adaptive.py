"""A network whose memory works out the craft, and sets the gains of what it then does."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from quad_mj.agents.memory import Gru
from quad_mj.agents.networks import ACTOR_GAIN, Mlp

GAIN_REACH = 2.0  # a gain is between e⁻² and e²


class Adaptive(nn.Module):
    """The crafts' gains differ a hundredfold, which a product spans far sooner than a sum does."""

    def __init__(
        self, inputs: int, outputs: int, hidden: Sequence[int], bias: bool, memory: int
    ) -> None:
        super().__init__()
        *first, width = hidden
        self.encoder = Mlp(inputs, width, first, bias, "tanh")
        self.gru = Gru(nn.Linear(width + memory, outputs, bias), width, memory)
        self.skip = nn.Linear(inputs, outputs, bias=False)
        self.gains = nn.Linear(memory, outputs, bias=False)
        with torch.no_grad():
            for layer in self.gru.head, self.skip, self.gains:
                for weights in layer.parameters():
                    weights.mul_(ACTOR_GAIN)

    def forward(self, x: Tensor, memory: Tensor) -> tuple[Tensor, Tensor]:
        output, memory = self.gru(self.encoder(x).tanh(), memory)
        gains = torch.exp(GAIN_REACH * self.gains(memory).tanh())
        return gains * (output + self.skip(x)), memory
