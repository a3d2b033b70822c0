"""The kind of a page: an article, a forum, a sign-in page and so on."""
