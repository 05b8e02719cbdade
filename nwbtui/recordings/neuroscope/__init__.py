"""NeuroScope sessions, as NDManager, Klusters and many labs' own scripts write them."""
