"""The calculator and the API docs."""
