"""Choosing the sentences that are most worth labelling next."""
