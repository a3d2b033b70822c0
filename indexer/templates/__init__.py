"""What the pages of a site share: which regions are their frame, and which is each page's own."""
