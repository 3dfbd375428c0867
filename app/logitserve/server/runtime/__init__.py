"""Processes, connections, logs and metrics."""
