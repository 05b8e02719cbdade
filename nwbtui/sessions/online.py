"""What a front may ask of a service on the network, and the choice of a language model."""

from nwbtui.llm.settings import choose_model, model_for
from nwbtui.metadata.online import find_publication, search_terms

__all__ = ["choose_model", "find_publication", "model_for", "search_terms"]
