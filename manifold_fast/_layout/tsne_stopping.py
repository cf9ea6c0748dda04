"""scikit-learn's two rules for ending t-SNE early, and its log."""

from math import inf

from manifold_fast._layout.tsne_descent import Descent

_CHECK_INTERVAL = 50


class Stopping:
    """Watches a descent once its exaggeration is over."""

    def __init__(self, descent: Descent, least_gradient: float, patience: int, logs: bool) -> None:
        self._descent = descent
        self._least_gradient, self._patience, self._logs = least_gradient, patience, logs
        # Measuring the cost takes as long as several steps, so it is done only if it can matter.
        n_watched = descent.schedule.n_steps - descent.n_exaggerated
        self._measures = logs or n_watched > patience
        self._lowest, self._lowest_at = inf, descent.n_exaggerated

    def is_due(self, n_done: int) -> bool:
        descent = self._descent
        if (
            n_done % _CHECK_INTERVAL
            or not descent.n_exaggerated < n_done < descent.schedule.n_steps
        ):
            return False
        if self._measures and self._has_stalled(n_done):
            self._log(
                n_done,
                f"did not make any progress during the last {self._patience} episodes. Finished.",
            )
            return True
        if descent.gradient_norm() <= self._least_gradient:
            self._log(n_done, "the gradient is below min_grad_norm. Finished.")
            return True
        return False

    def divergence(self, n_done: int) -> float:
        """The present cost, which also goes to the log."""
        descent = self._descent
        divergence = descent.cost.divergence(descent.layout)
        if self._logs:
            norm = descent.gradient_norm()
            self._log(n_done, f"error = {divergence:.7f}, gradient norm = {norm:.7f}")
        return divergence

    def _has_stalled(self, n_done: int) -> bool:
        divergence = self.divergence(n_done)
        if divergence < self._lowest:
            self._lowest, self._lowest_at = divergence, n_done
            return False
        return n_done - self._lowest_at > self._patience

    def _log(self, n_done: int, message: str) -> None:
        if self._logs:
            print(f"[t-SNE] Iteration {n_done}: {message}")
