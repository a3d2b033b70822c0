"""Find similar web pages by what they say and how they look."""
