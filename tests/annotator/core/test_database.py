import json

from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st
from sqlalchemy import JSON, literal, select

TEXT = st.text(st.characters(exclude_categories=["Cs"], exclude_characters="\0"))
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False),
    lambda inner: st.lists(inner | TEXT) | st.dictionaries(TEXT, inner),
)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(VALUES)
@example([0.1 + 0.2, 5e-324, 1.0, -0.0, 2**80, "제목\n\u2028😀"])
def test_stored_json_comes_back_to_the_last_digit(session, value):
    stored = session.scalar(select(literal({"value": value}, JSON)))
    assert json.dumps(stored) == json.dumps({"value": value})
