from tests.demo_fixtures import *  # noqa: F403
