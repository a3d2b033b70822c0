"""From a capture to its box model, in Chromium. No other stage touches a browser."""
