"""Data sets by name, their downloads and their splits."""
