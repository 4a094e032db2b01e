"""Search over sampled deals, the exact endgame, and the advice and reviews built on them."""
