"""Questions asked of stored pages: neighbours, layout distance, clusters, imitations."""
