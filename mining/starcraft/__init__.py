"""StarCraft II: its action names, presets, timings and replay format."""
