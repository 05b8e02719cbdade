"""Language models: optional advisers, behind one interface for every provider."""
