"""Minimises t-SNE's cost: an exaggerated phase finds the clusters, and the rest unfolds them."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from manifold_fast import _native
from manifold_fast._layout.tsne_cost import StudentCost
from manifold_fast._types import FloatArray

# Under exaggeration a map can shrink without end. It is looked at this often, and is enlarged
# before its points merge in single precision.
_COLLAPSE_INTERVAL = 25
_LEAST_EXTENT = 1e-5


@dataclass(frozen=True)
class Schedule:
    """``n_early`` of the ``n_steps`` have the early exaggeration."""

    n_steps: int
    n_early: int
    early_exaggeration: float
    exaggeration: float


class Descent(ABC):
    """Gradient descent with momentum. A subclass says how long each step is."""

    #: The step for a unit of gradient, in scikit-learn's convention.
    learning_rate: float
    #: How many steps pass before the exaggeration has its final value.
    n_exaggerated: int

    def __init__(self, cost: StudentCost, start: FloatArray, schedule: Schedule) -> None:
        self.cost, self.schedule = cost, schedule
        self.layout = cost.to_layout(start)
        self._velocity = np.zeros_like(self.layout)
        self._mover = _native.kernels.MomentumDescent(
            self.layout, self._velocity, cost.pull, cost.push
        )

    def __iter__(self) -> Iterator[int]:
        """Take each step, and yield how many have been taken."""
        for step in range(self.schedule.n_steps):
            self._move(step, self.cost.update_forces(self.layout))
            if (step + 1) % _COLLAPSE_INTERVAL == 0:
                self._prevent_collapse()
            yield step + 1

    def gradient_norm(self) -> float:
        gradient = self.cost.gradient(self.layout, self.schedule.exaggeration)
        return float(np.sqrt(np.square(gradient).sum()))

    @abstractmethod
    def _move(self, step: int, push_share: float) -> None:
        """Move the points along the forces that the cost holds."""

    def _prevent_collapse(self) -> None:
        """So small a map feels linear forces, and develops alike at any size and place."""
        sample = self.layout[:: len(self.layout) // 64 + 1]
        centre = sample.mean(axis=0)
        extent = float(np.abs(sample - centre).max())
        if 0 < extent < max(_LEAST_EXTENT, 1e-3 * np.abs(centre).max()):
            self.layout -= centre
            growth = max(_LEAST_EXTENT / max(float(np.abs(self.layout).max()), 1e-30), 1)
            self.layout *= growth
            self._velocity[:] = growth * (self._velocity - self._velocity.mean(axis=0))


class StiffnessDescent(Descent):
    """Divides each point's gradient by the stiffness of its springs.

    No mode is then stiffer than 2, so a rate just under ``1 + momentum`` is stable on any data,
    and the momentum can be close to 1. That is what speeds up the slowest part of t-SNE, the
    growth of the whole map.
    """

    _EARLY_MOMENTUM, _LAST_MOMENTUM = 0.9, 0.6
    # After a step that went uphill. It calms a map that has overshot its size.
    _BRAKING_MOMENTUM = 0.9
    _SHARE_OF_STABLE_RATE = 0.95
    # Added to the stiffness, which is near zero for a point far from all its neighbours.
    _DAMPING = 0.1
    _LONGEST_STEP = 3.0
    # Shares of the steps after the early ones: to let go of the exaggeration, and to come to rest.
    _EASING, _SETTLING = 0.25, 0.18

    def __init__(self, cost: StudentCost, start: FloatArray, schedule: Schedule) -> None:
        super().__init__(cost, start, schedule)
        n_early, n_late = schedule.n_early, schedule.n_steps - schedule.n_early
        self.n_exaggerated = n_early + min(round(self._EASING * n_late), n_early)
        self._n_settling = self._SETTLING * n_late + 1
        # A map of few points has less far to grow, and would overshoot.
        self._top_momentum = 1 - min(max(0.2 * len(start) ** -0.25, 0.02), 0.04)
        self._went_uphill = False
        first_rate = self._rate(self._EARLY_MOMENTUM) / (1 + self._DAMPING)
        scale = cost.gradient_scale * self._exaggeration(0) / cost.kernel.unit**2
        self.learning_rate = first_rate / scale

    def _exaggeration(self, step: int) -> float:
        schedule = self.schedule
        eased = (step + 1 - schedule.n_early) / (self.n_exaggerated + 1 - schedule.n_early)
        ratio = schedule.exaggeration / schedule.early_exaggeration
        return schedule.early_exaggeration * ratio ** min(max(eased, 0), 1)

    def _momentum(self, step: int) -> float:
        if step < self.schedule.n_early:
            return self._EARLY_MOMENTUM
        time_left = (self.schedule.n_steps - 1 - step) / self._n_settling
        momentum = self._LAST_MOMENTUM + (self._top_momentum - self._LAST_MOMENTUM) * time_left
        return min(momentum, self._BRAKING_MOMENTUM if self._went_uphill else self._top_momentum)

    def _rate(self, momentum: float) -> float:
        return self._SHARE_OF_STABLE_RATE * (1 + momentum)

    def _steepness(self) -> float:
        """Where springs are stretched, a light-tailed kernel repels more stiffly than they pull."""
        if self.cost.kernel.power <= 1:
            return 1
        stretched = max(1 - float(self.cost.stiffness.mean()), 0)
        return 1 + (self.cost.kernel.power - 1) * stretched

    def _move(self, step: int, push_share: float) -> None:
        momentum = self._momentum(step)
        settings = {
            "repulsion_weight": push_share / self._exaggeration(step),
            "rate": self._rate(momentum) / self._steepness(),
            "momentum": momentum,
            "max_length": self._LONGEST_STEP / max(self.cost.kernel.unit, 1),
        }
        rise = self._mover.preconditioned_step(settings, self.cost.stiffness, self._DAMPING)
        self._went_uphill = rise > 0


class GainDescent(Descent):
    """The original optimiser: one learning rate, and a gain for each coordinate."""

    _EARLY_MOMENTUM, _MOMENTUM = 0.5, 0.8
    _LONGEST_STEP = 5.0
    # Any rate near this already makes every step the longest. Higher ones would overflow.
    _HIGHEST_RATE = 1e12

    def __init__(
        self, cost: StudentCost, start: FloatArray, schedule: Schedule, learning_rate: float
    ) -> None:
        super().__init__(cost, start, schedule)
        self.learning_rate = learning_rate
        self.n_exaggerated = schedule.n_early
        self._gains = np.ones_like(self.layout)

    def _move(self, step: int, push_share: float) -> None:
        schedule, unit = self.schedule, self.cost.kernel.unit
        is_early = step < schedule.n_early
        exaggeration = schedule.early_exaggeration if is_early else schedule.exaggeration
        rate = self.learning_rate * exaggeration * self.cost.gradient_scale / unit**2
        settings = {
            "repulsion_weight": push_share / exaggeration,
            "rate": min(rate, self._HIGHEST_RATE),
            "momentum": self._EARLY_MOMENTUM if is_early else self._MOMENTUM,
            "max_length": self._LONGEST_STEP / unit,
        }
        self._mover.gain_step(settings, self._gains)
