from webcares.sources.views import endpoint, live, sources

__all__ = ["endpoint", "live", "sources"]
