"""One adapter for each peer, each as fast as we could configure it."""
