"""Warnings for pages that are made otherwise than those in the index."""

import logging

log = logging.getLogger("websim")


def warn_of_other_browser(
    recorded: dict[str, str], fingerprint: dict[str, str], where: str = "here"
) -> None:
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


def _major(version: str) -> str:
    """Layout changes between Chromium's releases, not between the patches of one."""
    return version.partition(".")[0]
