"""The analysis `interactions`: what an action is worth beside or against another."""
