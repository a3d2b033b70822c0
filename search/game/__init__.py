"""The perception game of Bohunsky and Gatterbauer: people say which pages look alike."""
