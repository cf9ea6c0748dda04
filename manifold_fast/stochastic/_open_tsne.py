"""What to pass to `TSNE` in place of openTSNE's parameters and scikit-learn's former ones."""

OTHER_NAMES = {
    "n_iter": "pass max_iter, which counts the early iterations too",
    "initialization": "pass init",
    "theta": "pass angle",
    "callbacks": "pass one function as callback",
    "callbacks_every_iters": "pass callback_every",
    "neighbors": "pass recall=1 for exact search, or your own neighbours as fit(X, graph=...)",
    "negative_gradient_method": "leave it out, or pass an angle for the Barnes-Hut tree",
    "square_distances": "leave it out, as distances are always squared",
    **dict.fromkeys(
        ("n_interpolation_points", "min_num_intervals", "ints_in_interval"),
        "leave it out, as the grid is fitted to the map",
    ),
    **dict.fromkeys(
        ("initial_momentum", "final_momentum", "max_grad_norm", "max_step_norm"),
        "leave it out, as the optimiser sets its momentum and bounds its steps",
    ),
}
