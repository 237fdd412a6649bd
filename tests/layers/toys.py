"""Kinds of unit that the package does not know."""

import numpy as np

from distributed_mt.layers import OneHotLayer


class Ternary(OneHotLayer):
    """A Blume-Capel spin: -1, 0 or +1, with p(x) ∝ exp((I + bias) x + square x²)."""

    kind = "ternary"
    parameter_names = ("bias", "square")
    values = (-1, 0, 1)

    def statistics(self, values):
        return {"bias": values.astype(float), "square": values.astype(float) ** 2}

    def cumulant(self, inputs, parameters):
        return np.logaddexp.reduce(self.logits(inputs, parameters), axis=-1)

    def conditional_mean(self, inputs, parameters):
        logs = self.logits(inputs, parameters) - self.cumulant(inputs, parameters)[..., None]
        return np.exp(logs[..., 2]) - np.exp(logs[..., 0])

    def draw(self, inputs, parameters, noise):
        return self.choose(self.logits(inputs, parameters), noise[..., 0])

    def logits(self, inputs, parameters):
        x = np.array(self.values)
        return (inputs + parameters["bias"])[..., None] * x + parameters["square"][..., None] * x**2


class Quinary(Ternary):
    """The same on five values, so that its two parameters cannot give every distribution."""

    kind = "quinary"
    values = (-2, -1, 0, 1, 2)

    def conditional_mean(self, inputs, parameters):
        logs = self.logits(inputs, parameters) - self.cumulant(inputs, parameters)[..., None]
        return np.exp(logs) @ self.values


class WrongTernary(Ternary):
    """Its draw takes only half of its input."""

    kind = "wrong ternary"

    def draw(self, inputs, parameters, noise):
        return super().draw(0.5 * inputs, parameters, noise)
