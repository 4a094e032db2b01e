"""Playing a match's games: in threads and processes, against the clock, and through faults."""
