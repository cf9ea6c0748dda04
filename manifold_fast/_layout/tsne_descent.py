"""Minimises t-SNE's cost: an exaggerated phase finds the clusters, and the rest unfolds them."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from manifold_fast import _native
from manifold_fast._layout.global_term import GlobalTerm
from manifold_fast._layout.tsne_cost import StudentCost
from manifold_fast._layout.tsne_options import OPTIONS
from manifold_fast._types import FloatArray


@dataclass(frozen=True)
class Schedule:
    """The steps of a descent, of which the first ``n_early`` have the early exaggeration."""

    n_steps: int
    n_early: int
    early_exaggeration: float
    exaggeration: float
    global_weight: float = 0


class Descent(ABC):
    """Gradient descent with momentum. A subclass says how long each step is."""

    #: The step for a unit of gradient, in scikit-learn's convention.
    learning_rate: float
    #: How many steps pass before the exaggeration has its final value.
    n_exaggerated: int
    #: Needed if the schedule has a global weight.
    global_term: GlobalTerm | None = None

    def __init__(self, cost: StudentCost, start: FloatArray, schedule: Schedule) -> None:
        self.cost, self.schedule = cost, schedule
        self.layout = cost.to_layout(start)
        self._velocity = np.zeros_like(self.layout)
        self._stepper = _native.kernels.MomentumDescent(
            self.layout, self._velocity, cost.attraction, cost.repulsion
        )

    def __iter__(self) -> Iterator[int]:
        """Take each step, and yield how many have been taken."""
        for step in range(self.schedule.n_steps):
            repulsion_weight = self.cost.update_forces(self.layout)
            self._add_global_gradient(step)
            self._move(step, repulsion_weight)
            if (step + 1) % OPTIONS.collapse_interval == 0:
                self._prevent_collapse()
            yield step + 1

    def gradient_norm(self) -> float:
        gradient = self.cost.gradient(self.layout, self.schedule.exaggeration)
        return float(np.sqrt(np.square(gradient).sum()))

    def _exaggeration(self, step: int) -> float:
        is_early = step < self.schedule.n_early
        return self.schedule.early_exaggeration if is_early else self.schedule.exaggeration

    def _add_global_gradient(self, step: int) -> None:
        """Like the repulsion, the global term is not exaggerated."""
        if self.global_term is not None and step % OPTIONS.global_interval == 0:
            cost, weight = self.cost, self.schedule.global_weight * OPTIONS.global_interval
            curve = OPTIONS.global_strength_points, OPTIONS.global_strengths
            strength = (
                float(np.interp(len(self.layout), *curve)) * weight / self._exaggeration(step)
            )
            self.global_term.add_gradient(
                self.layout, cost.attraction, strength, cost.preconditioner
            )

    @abstractmethod
    def _move(self, step: int, repulsion_weight: float) -> None:
        """Move the points along the forces that the cost holds."""

    def _prevent_collapse(self) -> None:
        """Enlarge a tiny map. Its forces are linear, so it develops alike at any size."""
        sample = self.layout[:: len(self.layout) // 64 + 1]
        centre = sample.mean(axis=0)
        extent = float(np.abs(sample - centre).max())
        if 0 < extent < max(OPTIONS.least_extent, 1e-3 * np.abs(centre).max()):
            self.layout -= centre
            growth = max(OPTIONS.least_extent / max(float(np.abs(self.layout).max()), 1e-30), 1)
            self.layout *= growth
            self._velocity[:] = growth * (self._velocity - self._velocity.mean(axis=0))


class PreconditionedDescent(Descent):
    """Descent with a diagonal preconditioner: the sum of each point's attractive weights.

    No eigenvalue of the attraction then exceeds 2, so a rate just under ``1 + momentum`` is stable
    on any data, and the momentum can be close to 1. That speeds up the slowest part of t-SNE, the
    growth of the whole map.
    """

    def __init__(self, cost: StudentCost, start: FloatArray, schedule: Schedule) -> None:
        super().__init__(cost, start, schedule)
        n_early, n_late = schedule.n_early, schedule.n_steps - schedule.n_early
        self.n_exaggerated = n_early + min(round(OPTIONS.easing * n_late), n_early)
        self._n_settling = OPTIONS.settling * n_late + 1
        # A map of few points has less far to grow, and would overshoot.
        self._top_momentum = 1 - min(max(0.2 * len(start) ** -0.25, 0.02), 0.04)
        self._went_uphill = False
        first_rate = self._rate(OPTIONS.early_momentum) / (1 + OPTIONS.damping)
        scale = cost.gradient_scale * self._exaggeration(0) / cost.kernel.unit**2
        self.learning_rate = first_rate / scale

    def _exaggeration(self, step: int) -> float:
        schedule = self.schedule
        eased = (step + 1 - schedule.n_early) / (self.n_exaggerated + 1 - schedule.n_early)
        ratio = schedule.exaggeration / schedule.early_exaggeration
        return schedule.early_exaggeration * ratio ** min(max(eased, 0), 1)

    def _momentum(self, step: int) -> float:
        if step < self.schedule.n_early:
            return OPTIONS.early_momentum
        time_left = (self.schedule.n_steps - 1 - step) / self._n_settling
        momentum = OPTIONS.last_momentum + (self._top_momentum - OPTIONS.last_momentum) * time_left
        return min(momentum, OPTIONS.early_momentum if self._went_uphill else self._top_momentum)

    def _rate(self, momentum: float) -> float:
        return OPTIONS.share_of_stable_rate * (1 + momentum)

    def _steepness(self) -> float:
        """The factor by which a light-tailed kernel's repulsion exceeds the preconditioner."""
        if self.cost.kernel.power <= 1:
            return 1
        stretched = max(1 - float(self.cost.preconditioner.mean()), 0)
        return 1 + (self.cost.kernel.power - 1) * stretched

    def _move(self, step: int, repulsion_weight: float) -> None:
        momentum = self._momentum(step)
        settings = {
            "repulsion_weight": repulsion_weight / self._exaggeration(step),
            "rate": self._rate(momentum) / self._steepness(),
            "momentum": momentum,
            "max_length": OPTIONS.longest_step / max(self.cost.kernel.unit, 1),
        }
        rise = self._stepper.preconditioned_step(
            settings, self.cost.preconditioner, OPTIONS.damping
        )
        self._went_uphill = rise > 0


class GainDescent(Descent):
    """The original optimiser: one learning rate, and a gain for each coordinate."""

    def __init__(
        self, cost: StudentCost, start: FloatArray, schedule: Schedule, learning_rate: float
    ) -> None:
        super().__init__(cost, start, schedule)
        self.learning_rate = learning_rate
        self.n_exaggerated = schedule.n_early
        self._gains = np.ones_like(self.layout)

    def _move(self, step: int, repulsion_weight: float) -> None:
        unit, exaggeration = self.cost.kernel.unit, self._exaggeration(step)
        is_early = step < self.schedule.n_early
        rate = self.learning_rate * exaggeration * self.cost.gradient_scale / unit**2
        settings = {
            "repulsion_weight": repulsion_weight / exaggeration,
            "rate": min(rate, OPTIONS.highest_rate),
            "momentum": OPTIONS.classic_momenta[not is_early],
            "max_length": OPTIONS.classic_longest_step / unit,
        }
        self._stepper.gain_step(settings, self._gains)
