"""The StarCraft II replay reader."""
