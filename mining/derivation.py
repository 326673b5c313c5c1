"""The version of what the store derives. It stands alone, since every command asks for it."""

DERIVATION = 7
"""Raise this when the same lines and rules should give other derived files than before."""
