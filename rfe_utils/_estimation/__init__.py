"""From a sample's kernel matrix to a task."""
