"""Values for the property tests: mostly near what is valid, since that is where readers go wrong."""

from hypothesis import strategies as st

from tests.records.samples import changed, full_record, pointers

NEAR_MISSES = (
    *(None, True, False, 0, 1, -1, 2, 1.0, 0.5, 2**53 - 1, 2**53, [], {}, [None], [[]], {"kind": None}),
    *("", " ", "a", "a\n", "\na", "A", "1", "a/b", "a/../b", "a//b", "./a", "...", ".a", "é", "\0", "😀"),
    *("T4", "T5", "\u0661", "dispatched", "recorded", "0.1", "a" * 40, "a" * 64, "sha256:" + "0" * 64),
    *(
        "sha256:" + "0" * 64 + "\n",
        "2027-02-30T00:00:00Z",
        "2027-01-31T09:30:00.5Z",
        "2027-01-31T09:30:00Z\n",
    ),
    *(letter * length for letter in "a😀" for limit in (128, 192, 256) for length in (limit, limit + 1)),
)

scalars = st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=12)
values = st.sampled_from(NEAR_MISSES) | st.recursive(
    scalars,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=5), inner, max_size=3),
)
altered_records = st.builds(
    lambda path, value: changed(full_record(), {path: value}),
    st.sampled_from(list(pointers(full_record()))),
    values | st.just(...),
)


@st.composite
def damaged(draw, *originals):
    """One of `originals` (bytes) with a few stretches replaced."""
    content = draw(st.sampled_from(originals))
    splinters = st.binary(max_size=4) | st.sampled_from(
        [bytes([byte]) for byte in b'{}[]",:\\\n-&*!|>?#% 1e']
    )
    for _ in range(draw(st.integers(0, 3))):
        start = draw(st.integers(0, len(content)))
        content = content[:start] + draw(splinters) + content[start + draw(st.integers(0, 8)) :]
    return content
