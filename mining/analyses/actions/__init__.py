"""The analysis `actions`: a tier list, with pick, ban and win rates."""

from mining.analyses.actions.tier_list import Actions

__all__ = ["Actions"]
