"""Hold each chapter's page against what the chapter computes. book/reference/development.md explains how."""
