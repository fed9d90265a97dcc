"""Readers of annotations, one module a format. Each makes drafts, which `gold` checks."""
