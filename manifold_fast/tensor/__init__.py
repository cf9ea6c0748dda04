"""Methods that keep images as matrices or tensors, and learn one small factor for each mode."""
