"""From arrays to estimates. Nothing here knows a table."""
