"""Files and frames, in and out. Nothing here scores."""
