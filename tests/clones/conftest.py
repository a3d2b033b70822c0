from tests.demo_fixtures import *  # noqa: F403
from tests.server.conftest import browser  # noqa: F401
from tests.sources.conftest import serve  # noqa: F401
