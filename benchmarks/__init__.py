"""Jobs that are timed beside their peers by `compare.py`, and tracked over commits by asv."""
