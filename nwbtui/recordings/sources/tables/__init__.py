"""Tables of trials and events, as people save them."""
