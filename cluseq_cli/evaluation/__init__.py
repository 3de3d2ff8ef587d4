"""Quality measures and gates."""
