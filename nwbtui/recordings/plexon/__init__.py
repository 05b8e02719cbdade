"""Plexon PLX files, from MAP and OmniPlex systems and from Offline Sorter."""
