"""What the analyses share: the sample of games, candidate patterns, and their evaluation."""
