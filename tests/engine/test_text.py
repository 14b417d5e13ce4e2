import pytest

from stepwell.engine.text import BadInput, decode, visible

TEXT = "# Café\n\nRun `ls`.\n"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_a_file_reads_the_same_however_it_was_saved(encoding, line_end):
    assert decode(TEXT.replace("\n", line_end).encode(encoding), "a.md") == TEXT


@pytest.mark.parametrize(
    ("raw", "message"),
    [(b"fine\nELF\0\0\0", "a.md:2: this is a binary"), ("a\n\né".encode("cp1252"), "a.md:3: .*save the file as UTF-8")],
)
def test_what_is_not_text_is_refused_with_its_line(raw, message):
    with pytest.raises(BadInput, match=message):
        decode(raw, "a.md")


def test_hidden_characters_are_spelled_out():
    assert visible("rm x\r\x1b[2Kls\u202e é\t\n") == "rm x\\r\\x1b[2Kls\\u202e é\t\n"
