"""Methods that keep distances: the given ones, or those along a neighbour graph."""
