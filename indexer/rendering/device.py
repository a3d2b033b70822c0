"""The emulated device, which follows from the user agent."""

import re
from typing import Any

# By a word of the user agent: `navigator.platform`, and the platform of the client hints.
_PLATFORMS = {
    "iPhone": ("iPhone", "iOS"),
    "iPad": ("iPad", "iOS"),
    "Android": ("Linux armv81", "Android"),
    "Windows": ("Win32", "Windows"),
    "Macintosh": ("MacIntel", "macOS"),
    "CrOS": ("Linux x86_64", "Chrome OS"),
    "Linux": ("Linux x86_64", "Linux"),
}


def has_touch(user_agent: str | None) -> bool:
    return bool(re.search(r"iPhone|iPad|Android|\bMobile\b", user_agent or ""))


def user_agent_override(user_agent: str | None) -> dict[str, Any]:
    """The parameters of `Emulation.setUserAgentOverride`. Only Chrome gives client hints."""
    agent = user_agent or ""
    override: dict[str, Any] = {"userAgent": agent, "acceptLanguage": "en-US"}
    if word := next((word for word in _PLATFORMS if word in agent), None):
        override["platform"], system = _PLATFORMS[word]
        if chrome := re.search(r"Chrome/(\d+)", agent):
            brands = [{"brand": b, "version": chrome[1]} for b in ("Chromium", "Google Chrome")]
            override["userAgentMetadata"] = {
                "brands": brands,
                "platform": system,
                "platformVersion": "",
                "architecture": "",
                "model": "",
                "mobile": "Mobile" in agent,
            }
    return override
