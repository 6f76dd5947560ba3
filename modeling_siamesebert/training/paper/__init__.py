"""The paper's experiment: a grid of training runs, and its tables."""
