"""Gives each visual block one of the six classes."""
