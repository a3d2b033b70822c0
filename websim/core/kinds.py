"""The kinds of page. This module is light, so that filters and options can import it."""

from enum import StrEnum


class PageKind(StrEnum):
    ARTICLE = "article"
    DOCUMENTATION = "documentation"
    FORUM = "forum"  # a thread, or a board of threads
    PRODUCT = "product"  # one thing for sale
    LISTING = "listing"  # many products, stories or results
    LANDING = "landing"  # a site's front page, or one that presents a service
    SIGN_IN = "sign_in"  # signing in is what the page is for; a box in a corner is not enough
    PLACEHOLDER = "placeholder"  # a parked, default, maintenance or soft error page
    OTHER = "other"  # such as a contact or registration form, or a personal page
