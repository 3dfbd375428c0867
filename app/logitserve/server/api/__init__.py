"""The routes, what they do, and how they are described."""
