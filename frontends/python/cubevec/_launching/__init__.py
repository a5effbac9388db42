"""What the launches of every language share: their options, findings and profiles."""
