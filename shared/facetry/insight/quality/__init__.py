"""How good a model is, and which labels would make it better."""
