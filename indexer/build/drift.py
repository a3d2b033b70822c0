"""Warnings for pages that are made otherwise than those in the index."""

import logging

from websim.indexer.store.store import Store

log = logging.getLogger("websim")


def warn_of_other_browser(store: Store, fingerprint: dict[str, str]) -> None:
    recorded = store.settings.fingerprint
    if not recorded:
        return
    if _major(recorded.get("browser", "")) != _major(fingerprint["browser"]):
        log.warning(
            "the index was built with browser %s and this is %s, so looks may differ slightly; "
            "set WEBSIM_BROWSER to the same version",
            recorded.get("browser"),
            fingerprint["browser"],
        )
    if recorded.get("fonts") != fingerprint["fonts"]:
        log.warning(
            "the index was built with other fonts than this machine has, so looks may differ; "
            "install the same fonts"
        )


def warn_of_other_model(store: Store, model: str) -> None:
    if store.model not in (None, model):
        log.warning(
            "the index was built with model %s and this is %s, so scores may be off; "
            "run `websim rebuild --index %s`",
            store.model,
            model,
            store.path,
        )


def _major(version: str) -> str:
    """Layout changes between Chromium's releases, not between the patches of one."""
    return version.partition(".")[0]
