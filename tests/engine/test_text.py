import pytest

from stepwell.engine.text import BadInput, decode, visible

TEXT = "# Café\n\nRun `ls`.\n"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_a_file_reads_the_same_however_it_was_saved(encoding, line_end):
    assert decode(TEXT.replace("\n", line_end).encode(encoding), "a.md") == TEXT


@pytest.mark.parametrize(
    ("raw", "message"),
    [(b"ok\n\x89PNG\r\n\x1a\n\0\0\0\r", "a.md:2: this is a binary"), ("é\n\n".encode() + b"\xff", "a.md:3: .*UTF-8")],
)
def test_what_is_not_text_is_refused_with_its_line(raw, message):
    with pytest.raises(BadInput, match=message):
        decode(raw, "a.md")


def test_hidden_characters_are_spelled_out():
    assert visible("rm x\r\x1b[2Kls\u202e é\t\n") == "rm x\\r\\x1b[2Kls\\u202e é\t\n"
