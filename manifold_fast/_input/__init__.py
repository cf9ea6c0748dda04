"""Turns what users pass into what engines can trust, or refuses it and names the cause."""
