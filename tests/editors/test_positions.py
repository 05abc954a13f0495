from hypothesis import given
from hypothesis import strategies as st

from tracker_cli.lsp.positions import Positions


@given(st.text("aé阻🙂\n\f\u2028"), st.sampled_from(["utf-8", "utf-16", "utf-32"]))
def test_every_offset_comes_back_from_its_position(text, encoding):
    positions, offsets = Positions(text, encoding), range(len(text) + 1)
    assert [positions.offset(positions.position(it)) for it in offsets] == [*offsets]
