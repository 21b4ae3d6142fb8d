import pytest

from facetry_workers.cli._common import print_table


@pytest.mark.parametrize("count", [3, 3000])
def test_a_table_of_any_length_is_whole_aligned_and_free_of_control_characters(capsys, count):
    rows = [("体育", 0.5), *((f"[b]{n}\x1b", None) for n in range(count))]
    print_table(("category", "score"), rows, "Scores")
    lines = [line.rstrip() for line in capsys.readouterr().out.splitlines()]
    assert lines[0] == "Scores"
    assert {"  category   score", "  体育       0.500", "  [b]2\ufffd      –"} <= set(lines)
    assert sum("[b]" in line for line in lines) == count
