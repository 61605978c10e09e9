from torch import nn


class Gated(nn.Module):
    """A linear law whose gain is set by a small network."""

    def __init__(self, inputs, outputs, hidden, bias):
        super().__init__()
        self.linear = nn.Linear(inputs, outputs, bias=bias)
        self.gate = nn.Sequential(nn.Linear(inputs, hidden[0]), nn.SiLU(), nn.Linear(hidden[0], 1))
        nn.init.zeros_(self.linear.weight)

    def forward(self, x):
        return self.linear(x) * 2 * self.gate(x).sigmoid()
