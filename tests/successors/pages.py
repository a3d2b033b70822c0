"""Made-up pages. One seed gives one subject, with words of its own among common ones."""

import random

OLD, NEW = "https://old.example/", "https://new.example/"


def words(seed, count):
    rng = random.Random(f"words {seed}")
    return ["".join(rng.choices("abdegiklmnoprtu", k=7)) for _ in range(count)]


def text(seed, length=120):
    rng = random.Random(f"text {seed}")
    pool = words(seed, 40) + words("common", 30)
    return " ".join(f"the {word}" for word in rng.choices(pool, k=length))


def title(seed):
    return " ".join(words(seed, 2))


def slug(seed):
    return title(seed).replace(" ", "-")


def page(heading, *texts, links=()):
    body = "".join(f"<p>{each}.</p>" for each in texts)
    anchors = "".join(f'<li><a href="{url}">more</a>' for url in links)
    return (
        f"<!doctype html><meta charset=utf-8><title>{heading}</title>"
        f"<main><h1>{heading}</h1>{body}<ul>{anchors}</ul></main>"
    )


def article(seed):
    return page(title(seed), text(seed))


def site(root, seeds):
    return {root + slug(seed): article(seed) for seed in seeds}


def targets(found):
    return {url: each.to for url, each in found.items()}
