"""`redirects`: where each URL of an old site should lead, as rows and as rules for servers."""
