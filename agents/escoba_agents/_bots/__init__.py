"""The scripted bots, and the card sense that they share with the network and the search."""
