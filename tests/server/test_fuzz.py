"""Schemathesis against a server on loopback. It may not fetch, so no generated URL is asked for."""

import contextlib
import os
from unittest import SkipTest

import pytest
import schemathesis
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st
from hypothesis.errors import Unsatisfiable
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi.checks import content_type_conformance, response_schema_conformance

EXAMPLES = int(os.environ.get("WEBSIM_FUZZ_EXAMPLES", "4"))
CHECKS = [not_a_server_error, content_type_conformance, response_schema_conformance]
PAGE_PARAMETERS = ("id", "page", "a", "b")


@pytest.fixture
def schema(serve, index_copy):
    client = serve(index_copy, allow_write=True)
    loaded = schemathesis.openapi.from_dict(client.get("/openapi.json").json())
    loaded.config.update(base_url=str(client.base_url))
    return loaded


def test_no_request_gets_a_5xx_or_an_answer_that_the_document_lacks(schema, index):
    ids = [page.id for page in index.sample(3, seed=0)]
    operations = [result.ok() for result in schema.get_all_operations()]
    statuses = set()
    for operation in operations:
        for mode in schemathesis.GenerationMode:

            @settings(
                max_examples=EXAMPLES,
                derandomize=True,
                database=None,
                deadline=None,
                phases=[Phase.generate],
                suppress_health_check=list(HealthCheck),
            )
            @given(case=operation.as_strategy(mode), real=st.sampled_from([*ids, None]))
            def probe(case, real):
                # A made-up page would end nearly every request at its 404.
                for place in (case.path_parameters, case.query):
                    if real and isinstance(place, dict) and case.method != "DELETE":
                        place.update({name: real for name in PAGE_PARAMETERS if name in place})
                statuses.add(case.call_and_validate(checks=CHECKS, timeout=120).status_code)

            with contextlib.suppress(SkipTest, Unsatisfiable):  # nothing in it can be made invalid
                probe()
    assert {200, 202, 404, 422} <= statuses
