"""From counts of points to margins, intervals, ratings and decisions."""
