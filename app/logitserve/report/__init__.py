"""Showing a fit or an evaluation: in the terminal, and as an HTML report."""
