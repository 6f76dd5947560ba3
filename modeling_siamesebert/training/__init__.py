"""Recipes and the Trainer wiring."""
