"""Methods that fit each neighbourhood by itself, and then align the fits in one eigenproblem."""
