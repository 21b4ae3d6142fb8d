"""How good the model is, why it answers as it does, and what to label next."""
