"""Readers of plain text, tables and JSON."""
