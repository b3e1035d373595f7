"""Finds plugins."""
