"""Draws, and ensembles trained on them. Nothing here uses the theory's formulas."""
