"""Metrics, intervals, reports and plots."""
