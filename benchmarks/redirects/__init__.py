"""Fits and measures the model that names the successors of a site's pages."""
