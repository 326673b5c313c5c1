from webcares.logs.views import (
    coverage,
    formats,
    guide,
    imports,
    privacy,
    robots,
    rules,
    spellings,
    watching,
)

__all__ = [
    "coverage",
    "formats",
    "guide",
    "imports",
    "privacy",
    "robots",
    "rules",
    "spellings",
    "watching",
]
