"""Data sets, downloads, and result and task files."""
