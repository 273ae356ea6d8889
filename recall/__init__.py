"""Search coding-agent sessions and hand-written memories. The names in `__all__` are the whole public API."""

__version__ = "0.1.0"
