"""Warnings for pages that are made otherwise than those in the index."""

import logging

from websim.core.versions import Versions
from websim.indexer.store.store import Store

log = logging.getLogger("websim")


def warn_of_other_browser(store: Store, fingerprint: dict[str, str], where: str = "here") -> None:
    warn_of_difference(store.settings.fingerprint, fingerprint, where)


def warn_of_difference(recorded: dict[str, str], fingerprint: dict[str, str], where: str) -> None:
    if not recorded or not fingerprint:
        return
    if _major(recorded.get("browser", "")) != _major(fingerprint["browser"]):
        log.warning(
            "the index was rendered by browser %s, and pages %s by %s, so looks may differ "
            "slightly; use one version (WEBSIM_BROWSER sets it)",
            recorded.get("browser"),
            where,
            fingerprint["browser"],
        )
    if recorded.get("fonts") != fingerprint["fonts"]:
        log.warning(
            "the index was rendered with other fonts than pages %s, so looks may differ; "
            "install the same fonts on every machine",
            where,
        )


def warn_of_other_model(store: Store, versions: Versions) -> None:
    if store.model and Versions.of(store.model).of_scores != versions.of_scores:
        log.warning(
            "the index was built with model %s and this is %s, so scores may be off; "
            "run `websim rebuild --index %s`",
            store.model,
            versions.model,
            store.path,
        )


def _major(version: str) -> str:
    """Layout changes between Chromium's releases, not between the patches of one."""
    return version.partition(".")[0]
