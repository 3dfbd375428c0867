"""Files in and out: CSV, TSV, text and Excel to typed columns."""
